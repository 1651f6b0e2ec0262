// The median of nine pixels. The slow side sorts with loops that stay rolled, so its window is indexed.

extern "C" __global__ void image(const float *__restrict__ src, float *__restrict__ dst) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float window[9];
#pragma unroll
    for (int k = 0; k < 9; k++) window[k] = src[i + k / 3 * 2048 + k % 3];
#if SLOW
#pragma unroll 1
#else
#pragma unroll
#endif
    for (int pass = 0; pass < 5; pass++) {
#pragma unroll
        for (int k = 8; k > 0; k--) {
            if (k > pass) {
                float a = window[pass], b = window[k];
                window[pass] = fminf(a, b);
                window[k] = fmaxf(a, b);
            }
        }
    }
    dst[i] = window[4];
}
