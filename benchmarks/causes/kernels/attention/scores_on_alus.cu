// Scores of 512 keys for each query, 128 deep, from half inputs. The slow side uses ordinary multiply-adds.
#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda::wmma;
struct alignas(8) Four {
    half v[4];
};

extern "C" __global__ void attention(const half *__restrict__ q, const half *__restrict__ keys,
                                     float *__restrict__ scores, int depth) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, row = i / 256 * 16, column = i / 32 % 8 * 64;
#if SLOW
    row += i % 32 / 16 * 8;
    column += i % 16 * 4;
    float sum[8][4] = {};
    for (int t = 0; t < depth; t += 4) {
        Four left[8];
#pragma unroll
        for (int r = 0; r < 8; r++) left[r] = *(const Four *)(q + (row + r) * depth + t);
#pragma unroll
        for (int k = 0; k < 4; k++) {
            Four right = *(const Four *)(keys + (t + k) * 512 + column);
#pragma unroll
            for (int e = 0; e < 32; e++) sum[e / 4][e % 4] += float(left[e / 4].v[k]) * float(right.v[e % 4]);
        }
    }
#pragma unroll
    for (int r = 0; r < 8; r++)
        *(float4 *)(scores + (row + r) * 512 + column) =
            make_float4(sum[r][0], sum[r][1], sum[r][2], sum[r][3]);
#else
    fragment<accumulator, 16, 16, 16, float> sum[4];
    fragment<matrix_a, 16, 16, 16, half, row_major> left;
    fragment<matrix_b, 16, 16, 16, half, row_major> right;
    for (int e = 0; e < 4; e++) fill_fragment(sum[e], 0.0f);
    for (int t = 0; t < depth; t += 16) {
        load_matrix_sync(left, q + row * depth + t, depth);
        for (int e = 0; e < 4; e++) {
            load_matrix_sync(right, keys + t * 512 + column + 16 * e, 512);
            mma_sync(sum[e], left, right, sum[e]);
        }
    }
    for (int e = 0; e < 4; e++)
        store_matrix_sync(scores + row * 512 + column + 16 * e, sum[e], 512, mem_row_major);
#endif
}
