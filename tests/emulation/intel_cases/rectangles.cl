// Each workgroup takes 16 rows. The plain blocks hang over the matrix's right edge.
__attribute__((intel_reqd_sub_group_size(16), reqd_work_group_size(16, 1, 1)))
kernel void rectangles(global uint *words, global ushort *shorts, global uint *plain, global uint *transposed,
                       global uint *packed) {
  int top = 16 * get_group_id(0), lane = get_local_id(0);
  uint values[8];
  for (int row = top; row < top + 16; row += 8) {
    intel_sub_group_2d_block_read_32b_8r16x1c(words, 64, 32, 64, (int2)(4, row), values);
    intel_sub_group_2d_block_write_32b_8r16x1c(plain, 64, 32, 64, (int2)(0, row), values);
  }
  intel_sub_group_2d_block_read_transpose_32b_16r8x1c(words, 64, 32, 64, (int2)(8, top), values);
  for (int i = 0; i < 8; i++) transposed[8 * (top + lane) + i] = values[i];
  intel_sub_group_2d_block_read_transform_16b_16r16x1c(shorts, 64, 32, 64, (int2)(16, top), values);
  for (int i = 0; i < 8; i++) packed[16 * (top / 2 + i) + lane] = values[i];
}
