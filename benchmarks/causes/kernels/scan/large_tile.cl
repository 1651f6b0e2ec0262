// Running sums down columns, with the totals exchanged at the end. The slow side declares 40 KB for 64 lanes.

kernel void scan(global const float *restrict x, global float *restrict sums, int n, int rows) {
    local float totals[SLOW ? 10240 : 64];
    int i = get_global_id(0), lane = get_local_id(0);
    float sum = 0.0f;
    for (int r = 0; r < rows; r++) sum = 0.9f * sum + x[r * n + i];
    totals[lane] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[i] = sum + totals[63 - lane];
}
