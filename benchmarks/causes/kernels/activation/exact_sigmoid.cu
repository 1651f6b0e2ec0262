// A gated recurrence. The slow side uses expf and an exact division.

extern "C" __global__ void activation(const float *__restrict__ x, float *__restrict__ y, int steps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float v = x[i], h = 0.0f;
    for (int s = 0; s < steps; s++) {
#if SLOW
        h = (v + h) / (1.0f + expf(h - v)) * 0.5f;
#else
        h = __fdividef(v + h, 1.0f + __expf(h - v)) * 0.5f;
#endif
    }
    y[i] = h;
}
