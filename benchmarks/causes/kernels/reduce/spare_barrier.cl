// Sums of rows beyond the L2. The twin has one needless barrier, after its loop.

kernel void reduce(global const float *restrict x, global float *restrict sums, int width) {
    local float partial[256];
    int lane = get_local_id(0);
    float sum = 0.0f;
    for (int k = lane; k < width; k += 256) sum += x[get_group_id(0) * width + k];
#if TWIN
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    partial[lane] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int d = 128; d > 0; d /= 2) {
        if (lane < d) partial[lane] += partial[lane + d];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lane == 0) sums[get_group_id(0)] = partial[0];
}
