// A times the transpose of B, in tiles. The slow side does not pad the tile of B.

kernel void matmul(global const float *restrict a, global const float *restrict b, global float *restrict c,
                   int depth) {
    local float ta[8][32];
    local float tb[32][SLOW ? 32 : 33];
    int x = get_local_id(0) % 32, y = get_local_id(0) / 32, row = get_group_id(0) / 32 * 8 + y,
        first = get_group_id(0) % 32 * 32;
    float sum = 0.0f;
    for (int t = 0; t < depth; t += 32) {
        ta[y][x] = a[row * depth + t + x];
        for (int r = y; r < 32; r += 8) tb[r][x] = b[(first + r) * depth + t + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 32; k++) sum += ta[y][k] * tb[x][k];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * 1024 + first + x] = sum;
}
