// A product with diagonals picked through two tables. The slow side reserves 46 KB of shared memory for 64 threads.

extern "C" __global__ void sparse(const int *__restrict__ next, const float *__restrict__ x,
                                  float *__restrict__ y, int diagonals) {
    __shared__ float sums[SLOW ? 11776 : 64];
    int i = blockIdx.x * blockDim.x + threadIdx.x, at = blockIdx.x % 4096;
    float sum = 0.0f;
    for (int k = 0; k < diagonals; k++) {
        at = next[at];
        sum += x[i + 32 * at];
    }
    sums[threadIdx.x] = sum;
    __syncthreads();
    y[i] = sum - 0.5f * sums[threadIdx.x ^ 32];
}
