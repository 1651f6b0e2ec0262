// Four biquad filters in series on each channel. The slow side is built without fused multiply-adds.

extern "C" __global__ void fir(const float *__restrict__ x, float *__restrict__ energy, int samples, float b0,
                               float b1, float b2, float a1, float a2) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float s1[4] = {}, s2[4] = {}, total = 0.0f;
    for (int t = 0; t < samples; t++) {
        float v = x[t * 4096 + i % 4096];
#pragma unroll
        for (int k = 0; k < 4; k++) {
            float y = b0 * v + s1[k];
            s1[k] = b1 * v + (a1 * y + s2[k]);
            s2[k] = b2 * v + a2 * y;
            v = y;
        }
        total += v * v;
    }
    energy[i] = total;
}
