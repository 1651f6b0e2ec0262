// A quantised matrix times a vector, as in decoding a language model. Weights are signed bytes, read four
// to a word, with one scale for each 32 of them. One group takes a row.
__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void matvec_int8(global const int *weights, global const float *scales, global const float4 *x,
                        global float *y, int width4) {
  local float partial[64];
  int lane = get_local_id(0);
  int row = get_group_id(0);

  float4 sums = 0;
  for (int i = lane; i < width4; i += 64) {
    int at = row * width4 + i;
    int4 bytes = ((int4)(weights[at]) << (int4)(24, 16, 8, 0)) >> 24;
    sums += convert_float4(bytes) * scales[at >> 3] * x[i];
  }
  partial[lane] = sums.x + sums.y + sums.z + sums.w;
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int reach = 32; reach > 0; reach >>= 1) {
    if (lane < reach) partial[lane] += partial[lane + reach];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (lane == 0) y[row] = partial[0];
}
