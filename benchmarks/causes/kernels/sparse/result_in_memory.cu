// Applies 32 diagonals to a vector. The slow side sums in the output, which may alias the input.

extern "C" __global__ void sparse(const float *x, const float *weights, float *y, int diagonals) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
#if SLOW
    y[i] = 0.0f;
    for (int k = 0; k < diagonals; k++) y[i] += weights[k] * x[i + 32 * k];
#else
    float sum = 0.0f;
    for (int k = 0; k < diagonals; k++) sum += weights[k] * x[i + 32 * k];
    y[i] = sum;
#endif
}
