// Moves a subgroup's blocks through local memory whose size the launch gives.
__attribute__((intel_reqd_sub_group_size(16)))
kernel void blocks(global const uint *source, global uint *to, local uint *shared, ulong factor) {
  uint start = 4 * (get_global_id(0) & ~15);
  uint4 block = intel_sub_group_block_read4(source + start);
  vstore4(block, get_local_id(0), shared);
  barrier(CLK_LOCAL_MEM_FENCE);
  block = vload4(get_local_id(0) ^ 16, shared);
  intel_sub_group_block_write4(to + (start ^ 64), block * (uint)(factor >> 32));
}
