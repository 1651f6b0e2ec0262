// Sums the rows of an embedding table that each bag names: a gather. One group takes a bag, so its lanes
// all read the same index, and then neighbouring parts of that row of 128 floats.
__attribute__((reqd_work_group_size(32, 1, 1)))
kernel void embedding_bag(global const float4 *table, global const int *indices, global float4 *result, int picks) {
  int lane = get_local_id(0);
  int bag = get_group_id(0);

  float4 sum = 0;
  for (int i = 0; i < picks; i++) sum += table[indices[bag * picks + i] * 32 + lane];
  result[bag * 32 + lane] = sum;
}
