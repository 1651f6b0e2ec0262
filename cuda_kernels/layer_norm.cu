// The CUDA twin of layer_norm.comp.
__device__ inline float2 add(float2 a, float2 b) { return make_float2(a.x + b.x, a.y + b.y); }

__global__ void __launch_bounds__(128)
layer_norm(const float *values, const float *gamma, const float *beta, float *result, int width, float epsilon) {
  __shared__ float2 partial[128];
  int lane = threadIdx.x;
  int start = blockIdx.x * width;

  float2 sums = {};
  for (int i = lane; i < width; i += 128) {
    float x = values[start + i];
    sums = add(sums, make_float2(x, x * x));
  }
  partial[lane] = sums;
  __syncthreads();
  for (int reach = 64; reach > 0; reach >>= 1) {
    if (lane < reach) partial[lane] = add(partial[lane], partial[lane + reach]);
    __syncthreads();
  }

  float2 means = make_float2(partial[0].x / width, partial[0].y / width);
  float scale = rsqrtf(means.y - means.x * means.x + epsilon);
  for (int i = lane; i < width; i += 128) {
    result[start + i] = (values[start + i] - means.x) * scale * gamma[i] + beta[i];
  }
}
