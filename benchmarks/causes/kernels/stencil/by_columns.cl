// A five-point Laplacian. The slow side gives neighbouring lanes neighbouring rows.

kernel void stencil(global const float *restrict src, global float *restrict dst) {
    int i = get_global_id(0);
#if SLOW
    int y = i / 65536 * 32 + i % 32, x = i / 32 % 2048;
#else
    int y = i / 2048, x = i % 2048;
#endif
    int c = (y + 1) * 2050 + x + 1;
    dst[y * 2048 + x] = src[c - 1] + src[c + 1] + src[c - 2050] + src[c + 2050] - 4.0f * src[c];
}
