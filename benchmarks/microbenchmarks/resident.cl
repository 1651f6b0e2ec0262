// One lane of each workgroup runs a long chain, so the time shows how many workgroups a core holds.
__attribute__((reqd_work_group_size(LANES, 1, 1)))
kernel void resident(global float *result, int steps) {
  local float held[KIB * 256];
  held[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) != 0) return;
  float x = 0;
  for (int step = 0; step < steps; step++) x = held[(int)x];
  result[get_group_id(0)] = x + 1;
}
