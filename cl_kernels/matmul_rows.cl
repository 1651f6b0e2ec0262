// C = A x B with no local memory. A work-item owns ROWS rows of four columns, and holds a strip of A
// in registers beside its sums, so register pressure grows quickly with ROWS.
#ifndef ROWS
#define ROWS 8
#endif

__attribute__((reqd_work_group_size(16, 1, 1)))
kernel void matmul_rows(global const float4 *a, global const float4 *b, global float4 *c, int n4) {
  int col = get_global_id(0);
  int row = get_global_id(1) * ROWS;

  float4 acc[ROWS];
  for (int r = 0; r < ROWS; r++) acc[r] = 0;

  for (int k = 0; k < n4; k++) {
    float4 x[ROWS];
    for (int r = 0; r < ROWS; r++) x[r] = a[(row + r) * n4 + k];
    for (int j = 0; j < 4; j++) {
      float4 y = b[(4 * k + j) * n4 + col];
      for (int r = 0; r < ROWS; r++) acc[r] += (j == 0 ? x[r].x : j == 1 ? x[r].y : j == 2 ? x[r].z : x[r].w) * y;
    }
  }

  for (int r = 0; r < ROWS; r++) c[(row + r) * n4 + col] = acc[r];
}
