// Each result is the same in any order of the work-items.
__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void atomics(global const int *values, global int *results, global int *swapped) {
  local int largest;
  int id = get_global_id(0), value = values[id];
  if (get_local_id(0) == 0) largest = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_max(&largest, value);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_max(results + id % 2, largest);
  atomic_min(results + 2 + id % 2, value);
  atomic_inc(results + 4 + id % 2);
  atomic_sub(results + 6 + id % 2, value);
  int old = atomic_cmpxchg(swapped + id, 5, value);
  swapped[id] += old;
}
