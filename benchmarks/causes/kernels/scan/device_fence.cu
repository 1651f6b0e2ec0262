// Running sums down columns. The slow side has a fence for the whole device after each store.

extern "C" __global__ void scan(const int *__restrict__ x, int *__restrict__ sums, int n, int rows) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;
    for (int r = 0; r < rows; r++) {
        sum += x[r * n + i];
        sums[r * n + i] = sum;
#if SLOW
        __threadfence();
#endif
    }
}
