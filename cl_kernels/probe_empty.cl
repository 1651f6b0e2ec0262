// The latency probe's kernel: one store, which shows that it ran.
__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void probe_empty(global uint *result, uint key) {
  if (get_global_id(0) == 0) result[0] = key;
}
