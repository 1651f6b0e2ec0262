// Weighs values in half precision through a polynomial kernel. The slow side takes one feature at a time.
#include <cuda_fp16.h>

#if SLOW
typedef half Value;
#else
typedef half2 Value;
#endif

extern "C" __global__ void attention(const half *__restrict__ q, const half *__restrict__ values,
                                     half *__restrict__ mixed, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    Value query = ((const Value *)q)[i], sum = query - query;
#pragma unroll 16
    for (int k = 0; k < count; k++) {
        Value v = ((const Value *)(values + k * 512))[i % (SLOW ? 512 : 256)], weight = query;
#pragma unroll
        for (int term = 0; term < 12; term++) weight = weight * v + query;
        sum += weight * v;
    }
    ((Value *)mixed)[i] = sum;
}
