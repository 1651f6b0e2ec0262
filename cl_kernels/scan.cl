// The inclusive prefix sum of each block of 1024 integers. A work-item scans four of them in registers,
// and the group scans the totals in local memory, doubling the reach at each step.
__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void scan(global const int4 *values, global int4 *sums) {
  local int totals[256];
  int lane = get_local_id(0);
  int item = get_global_id(0);

  int4 own = values[item];
  own.y += own.x;
  own.z += own.y;
  own.w += own.z;
  totals[lane] = own.w;
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int reach = 1; reach < 256; reach <<= 1) {
    int earlier = lane >= reach ? totals[lane - reach] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    totals[lane] += earlier;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  sums[item] = own + (totals[lane] - own.w);
}
