// A prefix sum in each block. The slow side takes every step through shared memory, between two barriers.

extern "C" __global__ void scan(const int *__restrict__ x, int *__restrict__ sums) {
    __shared__ int partial[512];
    int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x, v = x[i];
#if SLOW
    for (int d = 1; d < 512; d *= 2) {
        partial[lane] = v;
        __syncthreads();
        if (lane >= d) v += partial[lane - d];
        __syncthreads();
    }
#else
    for (int d = 1; d < 32; d *= 2) {
        int other = __shfl_up_sync(~0u, v, d);
        if (lane % 32 >= d) v += other;
    }
    if (lane % 32 == 31) partial[lane / 32] = v;
    __syncthreads();
    v += __reduce_add_sync(~0u, lane % 32 < lane / 32 ? partial[lane % 32] : 0);
#endif
    sums[i] = v;
}
