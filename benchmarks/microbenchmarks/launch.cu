// The CUDA twin of launch.cl.
__global__ void launch(const unsigned *links, unsigned *result, unsigned key) {
  if (blockIdx.x * 32 + threadIdx.x != 0) return;
  unsigned at = key;
  for (int load = 0; load < LOADS; load++) at = links[at];
  float x = at;
#pragma unroll
  for (int step = 0; step < STEPS; step++) x = fmaf(x, key - 6, key - 7);
  result[0] = x;
}
