// The CUDA twin of softmax.comp.
__global__ void __launch_bounds__(128)
softmax(const float *logits, float *result, int width) {
  __shared__ float peaks[128];
  __shared__ float sums[128];
  int lane = threadIdx.x;
  int start = blockIdx.x * width;

  float peak = logits[start];
  for (int i = lane; i < width; i += 128) peak = fmaxf(peak, logits[start + i]);
  peaks[lane] = peak;
  __syncthreads();
  for (int reach = 64; reach > 0; reach >>= 1) {
    if (lane < reach) peaks[lane] = fmaxf(peaks[lane], peaks[lane + reach]);
    __syncthreads();
  }
  peak = peaks[0];

  float sum = 0.0f;
  for (int i = lane; i < width; i += 128) sum += expf(logits[start + i] - peak);
  sums[lane] = sum;
  __syncthreads();
  for (int reach = 64; reach > 0; reach >>= 1) {
    if (lane < reach) sums[lane] += sums[lane + reach];
    __syncthreads();
  }

  float scale = 1.0f / sums[0];
  for (int i = lane; i < width; i += 128) result[start + i] = expf(logits[start + i] - peak) * scale;
}
