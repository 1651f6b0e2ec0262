// A product of half matrices, 32 by 32 results to a warp. The slow side multiplies on the ordinary units.
#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda::wmma;
struct alignas(16) Eight {
    half v[8];
};

extern "C" __global__ void matmul(const half *__restrict__ a, const half *__restrict__ b,
                                  float *__restrict__ c, int depth) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, row = i / 1024 * 32, column = i / 32 % 32 * 32;
#if SLOW
    row += i % 32 / 4 * 4;
    column += i % 4 * 8;
    float sum[4][8] = {};
    for (int t = 0; t < depth; t += 8) {
        Eight left[4];
#pragma unroll
        for (int r = 0; r < 4; r++) left[r] = *(const Eight *)(a + (row + r) * depth + t);
#pragma unroll
        for (int k = 0; k < 8; k++) {
            Eight right = *(const Eight *)(b + (t + k) * 1024 + column);
#pragma unroll
            for (int e = 0; e < 32; e++) sum[e / 8][e % 8] += float(left[e / 8].v[k]) * float(right.v[e % 8]);
        }
    }
#pragma unroll
    for (int e = 0; e < 8; e++) ((float4 *)(c + (row + e / 2) * 1024 + column))[e % 2] = ((float4 *)sum)[e];
#else
    fragment<accumulator, 16, 16, 16, float> sum[4];
    fragment<matrix_a, 16, 16, 16, half, row_major> left[2];
    fragment<matrix_b, 16, 16, 16, half, row_major> right[2];
    for (int e = 0; e < 4; e++) fill_fragment(sum[e], 0.0f);
    for (int t = 0; t < depth; t += 16) {
        for (int e = 0; e < 2; e++) {
            load_matrix_sync(left[e], a + (row + 16 * e) * depth + t, depth);
            load_matrix_sync(right[e], b + t * 1024 + column + 16 * e, 1024);
        }
        for (int e = 0; e < 4; e++) mma_sync(sum[e], left[e / 2], right[e % 2], sum[e]);
    }
    for (int e = 0; e < 4; e++)
        store_matrix_sync(c + (row + e / 2 * 16) * 1024 + column + e % 2 * 16, sum[e], 1024, mem_row_major);
#endif
}
