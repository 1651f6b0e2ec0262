// Darkens an image beyond the L2 by rows. The twin finds its row by dividing by a constant.

kernel void image(global const float4 *restrict src, global const float *restrict gains,
                  global float4 *restrict dst) {
    uint i = get_global_id(0);
#if TWIN
    uint row = i * 3 / 1536;
#else
    uint row = i >> 9;
#endif
    dst[i] = src[i] * gains[row];
}
