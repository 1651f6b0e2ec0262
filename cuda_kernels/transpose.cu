// The CUDA twin of transpose.comp.
__global__ void __launch_bounds__(256)
transpose_tiles(const float *source, float *result, int width, int height) {
  __shared__ float tile[32 * 33];
  int x = threadIdx.x;
  int y = threadIdx.y;
  int left = blockIdx.x * 32;
  int top = blockIdx.y * 32;

  for (int r = 0; r < 32; r += 8) tile[(y + r) * 33 + x] = source[(top + y + r) * width + left + x];
  __syncthreads();
  for (int r = 0; r < 32; r += 8) result[(left + y + r) * height + top + x] = tile[x * 33 + y + r];
}
