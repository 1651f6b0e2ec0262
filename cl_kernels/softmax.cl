// The softmax of each row, one group to a row, in three passes: the maximum, the sum, the quotients.
// GLSL's exp and division are as loose as OpenCL's native_ functions, so the two sides use those.
__attribute__((reqd_work_group_size(128, 1, 1)))
kernel void softmax(global const float *logits, global float *result, int width) {
  local float peaks[128];
  local float sums[128];
  int lane = get_local_id(0);
  int start = get_group_id(0) * width;

  float peak = logits[start];
  for (int i = lane; i < width; i += 128) peak = max(peak, logits[start + i]);
  peaks[lane] = peak;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int reach = 64; reach > 0; reach >>= 1) {
    if (lane < reach) peaks[lane] = max(peaks[lane], peaks[lane + reach]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  peak = peaks[0];

  float sum = 0.0f;
  for (int i = lane; i < width; i += 128) sum += native_exp(logits[start + i] - peak);
  sums[lane] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int reach = 64; reach > 0; reach >>= 1) {
    if (lane < reach) sums[lane] += sums[lane + reach];
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  float scale = native_recip(sums[0]);
  for (int i = lane; i < width; i += 128) result[start + i] = native_exp(logits[start + i] - peak) * scale;
}
