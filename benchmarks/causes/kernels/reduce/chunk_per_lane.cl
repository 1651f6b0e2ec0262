// Sums of squares of rows. The slow side gives each lane a contiguous piece of its row.

kernel void reduce(global const float *restrict x, global float *restrict norms, int each) {
    local float partial[128];
    int lane = get_local_id(0);
    global const float *row = x + get_group_id(0) * 4096;
    float sum = 0.0f;
    for (int k = 0; k < each; k++) {
        float v = row[SLOW ? lane * each + k : k * 128 + lane];
        sum += v * v;
    }
    partial[lane] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int d = 64; d > 0; d /= 2) {
        if (lane < d) partial[lane] += partial[lane + d];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lane == 0) norms[get_group_id(0)] = partial[0];
}
