// A banded sparse product with 24 entries in a row. The slow side stores the rows one after another.

extern "C" __global__ void sparse(const float *__restrict__ by_row, const float *__restrict__ by_slot,
                                  const int *__restrict__ offsets, const float *__restrict__ x,
                                  float *__restrict__ y, int n, int slots) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0.0f;
    for (int k = 0; k < slots; k++)
        sum += (SLOW ? by_row[i * slots + k] : by_slot[k * n + i]) * x[i + offsets[k]];
    y[i] = sum;
}
