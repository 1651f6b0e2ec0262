// A weighted stencil over a padded line. The slow side tests every index, though none can be outside.

extern "C" __global__ void stencil(const float *__restrict__ src, const float *__restrict__ weights,
                                   float *__restrict__ dst, int length, int taps, int first) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0.0f;
#pragma unroll 16
    for (int k = 0; k < taps; k++) {
        int at = i + 32 * k;
#if SLOW
        float value = at >= first && at < length ? src[at] : 0.0f;
        float weight = k >= first && k < length ? weights[k] : 0.0f;
#else
        float value = src[at], weight = weights[k];
#endif
        sum += value * weight;
    }
    dst[i] = sum;
}
