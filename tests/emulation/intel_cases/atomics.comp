#version 450
// Each result is the same in any order of the work-items.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Values { int values[]; };
layout(binding = 1) buffer Results { int results[]; };
layout(binding = 2) buffer Swapped { int swapped[]; };
shared int largest;

void main() {
  uint id = gl_GlobalInvocationID.x;
  int value = values[id];
  if (gl_LocalInvocationID.x == 0) largest = 0;
  barrier();
  atomicMax(largest, value);
  barrier();
  atomicMax(results[id % 2], largest);
  atomicMin(results[2 + id % 2], value);
  atomicAdd(results[4 + id % 2], 1);
  atomicAdd(results[6 + id % 2], -value);
  int old = atomicCompSwap(swapped[id], 5, value);
  swapped[id] += old;
}
