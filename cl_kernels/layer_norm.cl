// Normalises each row to mean 0 and variance 1, then scales and shifts it. One group takes a row, and
// folds its sum and its sum of squares together.
__attribute__((reqd_work_group_size(128, 1, 1)))
kernel void layer_norm(global const float *values, global const float *gamma, global const float *beta,
                       global float *result, int width, float epsilon) {
  local float2 partial[128];
  int lane = get_local_id(0);
  int start = get_group_id(0) * width;

  float2 sums = 0;
  for (int i = lane; i < width; i += 128) {
    float x = values[start + i];
    sums += (float2)(x, x * x);
  }
  partial[lane] = sums;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int reach = 64; reach > 0; reach >>= 1) {
    if (lane < reach) partial[lane] += partial[lane + reach];
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  float2 means = partial[0] * native_recip((float)width);
  float scale = native_rsqrt(means.y - means.x * means.x + epsilon);
  for (int i = lane; i < width; i += 128) {
    result[start + i] = (values[start + i] - means.x) * scale * gamma[i] + beta[i];
  }
}
