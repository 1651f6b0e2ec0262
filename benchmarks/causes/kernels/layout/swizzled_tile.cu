// Transposes through a tile. The twin avoids bank conflicts by a swizzle in place of padding.

extern "C" __global__ void layout(const float *__restrict__ src, float *__restrict__ dst, int rows) {
    __shared__ float tile[32][TWIN ? 32 : 33];
    int x = threadIdx.x % 32, y = threadIdx.x / 32, left = blockIdx.x % 128 * 32, top = blockIdx.x / 128 * 32;
#pragma unroll
    for (int k = 0; k < 32; k += 8)
        tile[y + k][TWIN ? x ^ (y + k) : x] = src[(top + y + k) * 4096 + left + x];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 32; k += 8)
        dst[(left + y + k) * rows + top + x] = tile[x][TWIN ? x ^ (y + k) : y + k];
}
