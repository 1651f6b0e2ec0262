// Counts the values over a threshold. The slow side launches 16 blocks.

extern "C" __global__ void reduce(const float *__restrict__ x, unsigned *__restrict__ count, int n,
                                  float threshold) {
    unsigned found = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        found += x[i] > threshold;
    __shared__ unsigned total;
    if (threadIdx.x == 0) total = 0;
    __syncthreads();
    found = __reduce_add_sync(~0u, found);
    if (threadIdx.x % 32 == 0) atomicAdd(&total, found);
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(count, total);
}
