// The memory probe's local-memory bandwidth: 128 bytes a work-item each trip, with no bank conflict.
__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void probe_local(global uint *result, uint trips, uint stride) {
  local uint4 tile[1024];
  uint at = get_local_id(0);
  for (uint i = at; i < 1024; i += 256) tile[i] = i + (uint4)(0, 1, 2, 3);
  barrier(CLK_LOCAL_MEM_FENCE);

  uint4 sum = 0;
  for (uint trip = 0; trip < trips; trip++) {
#pragma unroll
    for (uint k = 0; k < 8; k++) sum += tile[at + k * 64];
    at = (at + stride) % 512;
  }
  result[get_global_id(0)] = sum.x + sum.y + sum.z + sum.w;
}
