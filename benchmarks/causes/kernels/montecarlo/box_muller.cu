// Sums normal draws. The slow side is built without the fast functions.

extern "C" __global__ void montecarlo(const unsigned *__restrict__ seeds, float *__restrict__ sums,
                                      int draws) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned state = seeds[i];
    float sum = 0.0f;
    for (int d = 0; d < draws; d++) {
        state = state * 1664525u + 1013904223u;
        float u = __uint_as_float(state >> 9 | 0x3f800000u) - 1.0f,
              v = __uint_as_float(state & 0x7fffffu | 0x3f800000u) - 1.5f;
        sum += sqrtf(-2.0f * logf(0.9f * u + 0.01f)) * cosf(6.2831853f * v);
    }
    sums[i] = sum;
}
