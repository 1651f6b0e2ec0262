// The eight nearest centres by buckets. The slow side picks the bucket by an index that the launch gives.

kernel void kmeans(global const float2 *restrict points, global const float2 *restrict centres,
                   global float *restrict spread, int count, int mask) {
    int i = get_global_id(0);
    float2 p = points[i];
    float best[8], sum = 0.0f;
    for (int k = 0; k < 8; k++) best[k] = 99.0f;
    for (int c = 0; c < count; c += 8) {
#pragma unroll
        for (int u = 0; u < 8; u++) {
            float2 d = p - centres[c + u];
            int bucket = SLOW ? (c + u) & mask : u;
            best[bucket] = fmin(best[bucket], dot(d, d));
        }
    }
    for (int k = 0; k < 8; k++) sum += best[k];
    spread[i] = sum;
}
