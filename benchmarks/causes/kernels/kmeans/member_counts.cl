// Counts and weighs the members of 8 clusters. The slow side adds to the global totals for each point.

kernel void kmeans(global const int *restrict labels, global const int *restrict weights,
                   global int *restrict totals, int n) {
    local int partial[16];
    int lane = get_local_id(0);
#if SLOW
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        atomic_inc(&totals[labels[i]]);
        atomic_add(&totals[8 + labels[i]], weights[i]);
    }
#else
    if (lane < 16) partial[lane] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        atomic_inc(&partial[labels[i]]);
        atomic_add(&partial[8 + labels[i]], weights[i]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < 16) atomic_add(&totals[lane], partial[lane]);
#endif
}
