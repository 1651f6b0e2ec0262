// A histogram for each tile, beyond the L2. The twin counts the tiles with one atomic from each workgroup.

kernel void histogram(global const uint *restrict keys, global uint *restrict bins,
                      global uint *restrict done, int tiles) {
    local uint counts[256];
    int lane = get_local_id(0), tile = get_group_id(0);
    counts[lane] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 32; k++) atomic_inc(&counts[keys[tile * 8192 + k * 256 + lane]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    bins[tile * 256 + lane] = counts[lane];
#if TWIN
    if (lane == 0) atomic_inc(done);
#else
    if (lane == 0 && tile == 0) atomic_add(done, tiles);
#endif
}
