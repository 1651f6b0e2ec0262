// Sums 16 columns of floats. The slow side adds from every thread.

extern "C" __global__ void reduce(const float *__restrict__ x, float *__restrict__ totals, int n) {
    __shared__ float partial[256];
    int lane = threadIdx.x;
    float sum = 0.0f;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) sum += x[i];
#if SLOW
    atomicAdd(&totals[lane % 16], sum);
#else
    partial[lane] = sum;
    __syncthreads();
    if (lane < 16) {
        for (int k = 16; k < 256; k += 16) sum += partial[lane + k];
        atomicAdd(&totals[lane], sum);
    }
#endif
}
