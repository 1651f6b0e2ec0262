// Transposes more data than the L2 holds. The slow side writes columns directly.

kernel void layout(global const float *restrict src, global float *restrict dst, int rows) {
    local float tile[32][33];
    int x = get_local_id(0) % 32, y = get_local_id(0) / 32, left = get_group_id(0) % 128 * 32,
        top = get_group_id(0) / 128 * 32;
#if SLOW
    for (int k = 0; k < 32; k += 8)
        dst[(left + x) * rows + top + y + k] = src[(top + y + k) * 4096 + left + x];
#else
    for (int k = 0; k < 32; k += 8) tile[y + k][x] = src[(top + y + k) * 4096 + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 32; k += 8) dst[(left + y + k) * rows + top + x] = tile[x][y + k];
#endif
}
