// C = A x B for square matrices whose side is a multiple of 64. A work-item owns ROWS rows of four
// columns. The group stages a tile of A in local memory, so every lane reads the same address of it.
#ifndef ROWS
#define ROWS 8
#endif

__attribute__((reqd_work_group_size(16, 1, 1)))
kernel void matmul(global const float4 *a, global const float4 *b, global float4 *c, int n4) {
  local float4 tile[ROWS * 16];
  int lane = get_local_id(0);
  int col = get_global_id(0);
  int row = get_group_id(1) * ROWS;

  float4 acc[ROWS];
  for (int r = 0; r < ROWS; r++) acc[r] = 0;

  for (int k0 = 0; k0 < n4; k0 += 16) {
    for (int r = 0; r < ROWS; r++) tile[r * 16 + lane] = a[(row + r) * n4 + k0 + lane];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int k = 0; k < min(16, n4 - k0); k++) {
      int q = k0 + k;
      float4 b0 = b[(4 * q) * n4 + col];
      float4 b1 = b[(4 * q + 1) * n4 + col];
      float4 b2 = b[(4 * q + 2) * n4 + col];
      float4 b3 = b[(4 * q + 3) * n4 + col];
      for (int r = 0; r < ROWS; r++) {
        float4 x = tile[r * 16 + k];
        acc[r] += x.x * b0;
        acc[r] += x.y * b1;
        acc[r] += x.z * b2;
        acc[r] += x.w * b3;
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  for (int r = 0; r < ROWS; r++) c[(row + r) * n4 + col] = acc[r];
}
