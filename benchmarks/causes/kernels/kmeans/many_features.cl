// The nearest of 32 centres in 64 dimensions. The slow side is held to 40 registers.

kernel void kmeans(global const float4 *restrict points, global const float4 *restrict centres,
                   global float *restrict nearest, int n, int count) {
    int i = get_global_id(0);
    float4 p[16];
    float best = 999.0f;
#pragma unroll
    for (int k = 0; k < 16; k++) p[k] = points[k * n + i];
#pragma unroll 1
    for (int c = 0; c < count; c++) {
        float4 sum = 0.0f;
#pragma unroll
        for (int k = 0; k < 16; k++) {
            float4 d = p[k] - centres[c * 16 + k];
            sum += d * d;
        }
        best = fmin(best, sum.x + sum.y + sum.z + sum.w);
    }
    nearest[i] = best;
}
