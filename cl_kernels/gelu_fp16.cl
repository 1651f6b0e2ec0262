// Adds a bias to each row and applies GELU in its sigmoid form. Values are stored as fp16 and worked on
// as fp32, which needs no fp16 arithmetic from the device.
__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void gelu_fp16(global const half *values, global const half *bias, global half *result, int width4) {
  int col = get_global_id(0);
  int item = get_global_id(1) * width4 + col;

  float4 x = vloada_half4(item, values) + vloada_half4(col, bias);
  vstorea_half4(x * native_recip(1.0f + native_exp(-1.702f * x)), item, result);
}
