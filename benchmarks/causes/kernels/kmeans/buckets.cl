// The nearest centre in each of 32 buckets. The slow side picks the bucket by an index that the launch gives.

kernel void kmeans(global const float2 *restrict points, global const float2 *restrict centres,
                   global float *restrict spread, int count, int mask) {
    int i = get_global_id(0);
    float2 p = points[i];
    float best[32], sum = 0.0f;
#pragma unroll
    for (int k = 0; k < 32; k++) best[k] = 99.0f;
    for (int c = 0; c < count; c += 32) {
#pragma unroll
        for (int u = 0; u < 32; u++) {
            float2 d = p - centres[c + u];
            int bucket = SLOW ? (c + u) & mask : u;
            best[bucket] = fmin(best[bucket], dot(d, d));
        }
    }
#pragma unroll
    for (int k = 0; k < 32; k++) sum += best[k];
    spread[i] = sum;
}
