// Four independent chains of multiply-adds, with no memory traffic in the loop: the time is all
// arithmetic, and proportional to `trips`. One trip is 8 steps of each chain.
__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void mad_chain(global const float4 *seeds, global float4 *result, int trips, float gain, float offset) {
  int item = get_global_id(0);

  float4 x = seeds[item];
  for (int trip = 0; trip < trips; trip++) {
    for (int i = 0; i < 8; i++) x = x * gain + offset;
  }
  result[item] = x;
}
