// A launch with next to nothing to do: LOADS loads in turn, STEPS operations, and one store.
__attribute__((reqd_work_group_size(32, 1, 1)))
kernel void launch(global const uint *links, global uint *result, uint key) {
  if (get_global_id(0) != 0) return;
  uint at = key;
  for (int load = 0; load < LOADS; load++) at = links[at];
  float x = at;
#pragma unroll
  for (int step = 0; step < STEPS; step++) x = fma(x, (float)(key - 6), (float)(key - 7));
  result[0] = (uint)x;
}
