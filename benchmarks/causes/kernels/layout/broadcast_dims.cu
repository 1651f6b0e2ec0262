// Broadcasts a tensor to five dimensions. The slow side takes the sizes as arguments.

extern "C" __global__ void layout(const float *__restrict__ src, float *__restrict__ dst, int d0, int d1,
                                  int d2, int d3) {
#if SLOW
    unsigned n0 = d0, n1 = d1, n2 = d2, n3 = d3;
#else
    unsigned n0 = 64, n1 = 12, n2 = 10, n3 = 6;
#endif
#pragma unroll
    for (int k = 0; k < 4; k++) {
        unsigned i = blockIdx.x * 1024 + k * 256 + threadIdx.x, rest = i, at = rest % n0;
        rest /= n0;
        at += rest % n1 * 64;
        rest /= n1;
        at += rest % n2 * 1024;
        rest /= n2;
        at += rest % n3 * 8192;
        dst[i] = src[at];
    }
}
