// Counts the bytes of a buffer, which is read as words. A group counts its chunk with atomics in local
// memory, then adds its 256 counts to the global ones.
__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void histogram(global const uint *words, global uint *bins, int chunk) {
  local uint counts[256];
  int lane = get_local_id(0);
  int start = get_group_id(0) * chunk;

  counts[lane] = 0u;
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int i = lane; i < chunk; i += 256) {
    uint word = words[start + i];
    for (int shift = 0; shift < 32; shift += 8) atomic_add(&counts[(word >> shift) & 255u], 1u);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  atomic_add(&bins[lane], counts[lane]);
}
