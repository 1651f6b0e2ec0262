// A call that is not inlined keeps its caller's array on a stack, in memory that the runtime allocates.
global uint offsets[4] = {1, 2, 3, 4};

__attribute__((noinline)) uint pick(uint *values, uint index, uint more) {
#if RECURSIVE
  return more ? pick(values, values[index] % 8, more - 1) + 1 : values[index];
#else
  return values[index] + more;
#endif
}

__attribute__((reqd_work_group_size(32, 1, 1)))
kernel void stack(global const uint *keys, global uint *picked) {
  uint id = get_global_id(0), own[8];
  for (int i = 0; i < 8; i++) own[i] = id * 8 + i;
  picked[id] = pick(own, keys[id], keys[id] & 1) + offsets[id & 3];
}
