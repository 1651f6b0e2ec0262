// Finds each key in a sorted table of distinct values, or gives -1. Lanes branch apart at every step
// and leave the loop at different times, and each load's address depends on the load before it.
__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void binary_search(global const int *table, global const int *keys, global int *positions, int entries) {
  int item = get_global_id(0);
  int key = keys[item];

  int found = -1;
  int low = 0;
  int high = entries;
  while (low < high) {
    int middle = (low + high) >> 1;
    int entry = table[middle];
    if (entry == key) {
      found = middle;
      break;
    } else if (entry < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  positions[item] = found;
}
