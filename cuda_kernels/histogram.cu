// The CUDA twin of histogram.comp.
__global__ void __launch_bounds__(256)
histogram(const unsigned *words, unsigned *bins, int chunk) {
  __shared__ unsigned counts[256];
  int lane = threadIdx.x;
  int start = blockIdx.x * chunk;

  counts[lane] = 0u;
  __syncthreads();

  for (int i = lane; i < chunk; i += 256) {
    unsigned word = words[start + i];
    for (int shift = 0; shift < 32; shift += 8) atomicAdd(&counts[(word >> shift) & 255u], 1u);
  }
  __syncthreads();

  atomicAdd(&bins[lane], counts[lane]);
}
