// A matrix beyond the L2 times a vector. The twin keeps two partial sums.

extern "C" __global__ void gemv(const float *__restrict__ a, const float *__restrict__ x,
                                float *__restrict__ y, int rows) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    float even = 0.0f, odd = 0.0f;
#pragma unroll
    for (int k = 0; k < 48; k += 2) {
        even += a[k * rows + row] * x[k];
#if TWIN
        odd += a[(k + 1) * rows + row] * x[k + 1];
#else
        even += a[(k + 1) * rows + row] * x[k + 1];
#endif
    }
    y[row] = even + odd;
}
