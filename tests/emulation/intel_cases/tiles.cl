#pragma OPENCL EXTENSION cl_khr_fp16 : enable

__attribute__((intel_reqd_sub_group_size(N), reqd_work_group_size(N, 1, 1)))
kernel void tiles(global const half *a, global const half *b, global float *c) {
  int lane = get_sub_group_local_id();
  int8 right;
  for (int i = 0; i < 8; i++)
    right[i] = as_int((half2)(b[2 * i * N + lane], b[(2 * i + 1) * N + lane]));
#if N == 8
  int8 left = as_int8(intel_sub_group_block_read8((global const uint *)a));
#else
  short8 left = as_short8(intel_sub_group_block_read_us8((global const ushort *)a));
#endif
  float8 sums = intel_sub_group_f16_f16_matrix_mad_k16(left, right, (float8)1);
  for (int i = 0; i < 8; i++)
    c[i * N + lane] = sums[i];
}
