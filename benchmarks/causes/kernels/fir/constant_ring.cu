// A moving sum of products. The twin keeps its window in an array, whose indices are all constant.

extern "C" __global__ void fir(const float *__restrict__ x, float *__restrict__ energy, int samples) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float total = 0.0f;
#if TWIN
    float last[2] = {};
#else
    float one = 0.0f, two = 0.0f;
#endif
#pragma unroll 16
    for (int t = 0; t < samples; t++) {
        float v = x[t * 4096 + i % 4096];
#if TWIN
        total += v * last[0] + last[1];
        last[1] = last[0];
        last[0] = v;
#else
        total += v * one + two;
        two = one;
        one = v;
#endif
    }
    energy[i] = total;
}
