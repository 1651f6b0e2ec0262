// An int8 matrix times a vector, a warp to a row. The slow side loads each weight by itself.

extern "C" __global__ void gemv(const signed char *__restrict__ a, const float *__restrict__ x,
                                float *__restrict__ y, int columns) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, row = i / 32, lane = i % 32;
    float sum = 0.0f;
    for (int k = 4 * lane; k < columns; k += 128) {
        const signed char *w = a + row * columns + k;
#if SLOW
        char4 q = make_char4(w[0], w[1], w[2], w[3]);
        float4 v = make_float4(x[k], x[k + 1], x[k + 2], x[k + 3]);
#else
        char4 q = *(const char4 *)w;
        float4 v = *(const float4 *)(x + k);
#endif
        sum += q.x * v.x + q.y * v.y + q.z * v.z + q.w * v.w;
    }
    for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
    if (lane == 0) y[row] = sum;
}
