// The sum of each chunk of values. A group reads its chunk with a stride, then folds the 256 partial
// sums in local memory.
__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void reduction(global const float *values, global float *sums, int chunk) {
  local float partial[256];
  int lane = get_local_id(0);
  int group = get_group_id(0);

  float sum = 0.0f;
  for (int i = lane; i < chunk; i += 256) sum += values[group * chunk + i];
  partial[lane] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int reach = 128; reach > 0; reach >>= 1) {
    if (lane < reach) partial[lane] += partial[lane + reach];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (lane == 0) sums[group] = partial[0];
}
