#version 450
// Finds each key in a sorted table of distinct values, or gives -1. Lanes branch apart at every step
// and leave the loop at different times, and each load's address depends on the load before it.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Table { int table[]; };
layout(binding = 1) readonly buffer Keys { int keys[]; };
layout(binding = 2) writeonly buffer Positions { int positions[]; };
layout(push_constant) uniform Sizes { int entries; };

void main() {
  int item = int(gl_GlobalInvocationID.x);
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
