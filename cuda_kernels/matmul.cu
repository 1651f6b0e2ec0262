// The CUDA twin of matmul.comp.
#ifndef ROWS
#define ROWS 8
#endif

__device__ inline void add_scaled(float4 &sum, float x, float4 b) {
  sum.x += x * b.x;
  sum.y += x * b.y;
  sum.z += x * b.z;
  sum.w += x * b.w;
}

__global__ void matmul(const float4 *a, const float4 *b, float4 *c, int n4) {
  __shared__ float4 tile[ROWS * 16];
  int lane = threadIdx.x;
  int col = blockIdx.x * 16 + lane;
  int row = blockIdx.y * ROWS;

  float4 acc[ROWS] = {};
  for (int k0 = 0; k0 < n4; k0 += 16) {
    for (int r = 0; r < ROWS; r++) tile[r * 16 + lane] = a[(row + r) * n4 + k0 + lane];
    __syncthreads();

    for (int k = 0; k < min(16, n4 - k0); k++) {
      int q = k0 + k;
      float4 b0 = b[(4 * q) * n4 + col];
      float4 b1 = b[(4 * q + 1) * n4 + col];
      float4 b2 = b[(4 * q + 2) * n4 + col];
      float4 b3 = b[(4 * q + 3) * n4 + col];
      for (int r = 0; r < ROWS; r++) {
        float4 x = tile[r * 16 + k];
        add_scaled(acc[r], x.x, b0);
        add_scaled(acc[r], x.y, b1);
        add_scaled(acc[r], x.z, b2);
        add_scaled(acc[r], x.w, b3);
      }
    }
    __syncthreads();
  }

  for (int r = 0; r < ROWS; r++) c[(row + r) * n4 + col] = acc[r];
}
