#version 450
// The inclusive prefix sum of each block of 1024 integers. A work-item scans four of them in registers,
// and the group scans the totals in local memory, doubling the reach at each step.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Values { ivec4 values[]; };
layout(binding = 1) writeonly buffer Sums { ivec4 sums[]; };

shared int totals[256];

void main() {
  int lane = int(gl_LocalInvocationID.x);
  int item = int(gl_GlobalInvocationID.x);

  ivec4 own = values[item];
  own.y += own.x;
  own.z += own.y;
  own.w += own.z;
  totals[lane] = own.w;
  barrier();

  for (int reach = 1; reach < 256; reach <<= 1) {
    int earlier = lane >= reach ? totals[lane - reach] : 0;
    barrier();
    totals[lane] += earlier;
    barrier();
  }
  sums[item] = own + (totals[lane] - own.w);
}
