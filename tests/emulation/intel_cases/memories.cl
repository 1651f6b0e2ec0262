// Reads a constant table and a private array, moves bytes and shorts, and has a workgroup of three dimensions.
constant uint PRIMES[16] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53};

__attribute__((reqd_work_group_size(3, 5, 2)))
kernel void memories(global const uchar *keys, global uint *sums, global ushort *shorts, int count) {
  uint id = get_global_id(0) + 6 * (get_global_id(1) + 10 * get_global_id(2));
  uint own[600];
  for (int i = 0; i < count; i++) own[i] = id * i;
  sums[id] = own[2 * keys[id]] + PRIMES[keys[id] & 15];
  shorts[id] = keys[id] * 3;
}
