// A leaky integrator. The slow side rounds its state to half and back at each step.
#include <cuda_fp16.h>

extern "C" __global__ void activation(const float *__restrict__ x, float *__restrict__ y, int steps,
                                      float leak) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float v = x[i], h = 0.0f;
#pragma unroll 16
    for (int s = 0; s < steps; s++) {
        h = h * leak + v;
#if SLOW
        h = __half2float(__float2half(h));
#endif
    }
    y[i] = h;
}
