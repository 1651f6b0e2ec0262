// The memory probe's latency: each of `lanes` work-items follows `next` for 8 loads a trip, and keeps
// its place for the next launch. With IN_LOCAL it follows a copy of the first 4 KiB in local memory.
#ifndef IN_LOCAL
#define IN_LOCAL 0
#endif

__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void probe_chase(global const uint *next, global uint *position, uint trips, uint lanes) {
  uint lane = get_local_id(0);
#if IN_LOCAL
  local uint table[1024];
  for (uint i = lane; i < 1024; i += 256) table[i] = next[i];
  barrier(CLK_LOCAL_MEM_FENCE);
#else
#define table next
#endif
  if (lane >= lanes) return;

  uint at = position[lane];
  for (uint trip = 0; trip < trips; trip++) {
#pragma unroll
    for (uint k = 0; k < 8; k++) at = table[at];
  }
  position[lane] = at;
}
