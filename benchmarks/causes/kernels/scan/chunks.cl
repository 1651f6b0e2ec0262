// Each lane scans 32 values of a tile. The slow side does not pad the chunks.
#define PITCH (SLOW ? 32 : 33)

kernel void scan(global const int *restrict x, global int *restrict sums) {
    local int tile[128 * PITCH];
    int lane = get_local_id(0), base = get_group_id(0) * 4096, sum = 0;
    for (int k = lane; k < 4096; k += 128) tile[k / 32 * PITCH + k % 32] = x[base + k];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 32; k++) tile[lane * PITCH + k] = sum += tile[lane * PITCH + k];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = lane; k < 4096; k += 128) sums[base + k] = tile[k / 32 * PITCH + k % 32];
}
