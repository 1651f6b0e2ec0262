// A banded product beyond the L2. The twin permutes the lanes within each cache line.

kernel void sparse(global const float *restrict values, global const float *restrict x,
                   global float *restrict y, int n) {
    int i = get_global_id(0);
#if TWIN
    i = (i & ~31) | (i * 5 & 31);
#endif
    float sum = 0.0f;
#pragma unroll
    for (int k = 0; k < 20; k++) sum += values[k * n + i] * x[i + 32 * k];
    y[i] = sum;
}
