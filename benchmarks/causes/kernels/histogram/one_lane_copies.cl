// A histogram for each tile. On the slow side one lane clears the bins and writes them out.

kernel void histogram(global const uint *restrict keys, global uint *restrict bins) {
    local uint counts[512];
    int lane = get_local_id(0), tile = get_group_id(0);
#if SLOW
    int first = lane == 0 ? 0 : 512, step = 1;
#else
    int first = lane, step = 256;
#endif
    for (int b = first; b < 512; b += step) counts[b] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 4; k++) atomic_inc(&counts[keys[tile * 1024 + k * 256 + lane]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int b = first; b < 512; b += step) bins[tile * 512 + b] = counts[b];
}
