// Transposes a matrix through 32 x 32 tiles of local memory, so that reads and writes both run along
// rows. A tile's rows are 33 long, which spreads each column over the memory banks.
__attribute__((reqd_work_group_size(32, 8, 1)))
kernel void transpose_tiles(global const float *source, global float *result, int width, int height) {
  local float tile[32 * 33];
  int x = get_local_id(0);
  int y = get_local_id(1);
  int left = get_group_id(0) * 32;
  int top = get_group_id(1) * 32;

  for (int r = 0; r < 32; r += 8) tile[(y + r) * 33 + x] = source[(top + y + r) * width + left + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int r = 0; r < 32; r += 8) result[(left + y + r) * height + top + x] = tile[x * 33 + y + r];
}
