// Copies and inverts bytes. The slow side moves one at a time, and the fast one 16.

kernel void layout(global const uchar *restrict src, global uchar *restrict dst) {
#if SLOW
    for (int k = 0; k < 16; k++) {
        int at = get_group_id(0) * 4096 + k * 256 + get_local_id(0);
        dst[at] = ~src[at];
    }
#else
    ((global uint4 *)dst)[get_global_id(0)] = ~((global const uint4 *)src)[get_global_id(0)];
#endif
}
