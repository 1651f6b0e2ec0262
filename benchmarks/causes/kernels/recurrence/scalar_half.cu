// A damped recurrence in half precision. The slow side takes one value at a time.
#include <cuda_fp16.h>

extern "C" __global__ void recurrence(const half *__restrict__ x, half *__restrict__ y, int steps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
#if SLOW
    half v = x[i], state = v, decay = __float2half(0.75f);
#else
    half2 v = ((const half2 *)x)[i], state = v, decay = __float2half2_rn(0.75f);
#endif
#pragma unroll 16
    for (int s = 0; s < steps; s++) {
#if SLOW
        state = __hfma(state, decay, v);
#else
        state = __hfma2(state, decay, v);
#endif
    }
#if SLOW
    y[i] = state;
#else
    ((half2 *)y)[i] = state;
#endif
}
