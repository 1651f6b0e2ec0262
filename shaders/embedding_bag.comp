#version 450
// Sums the rows of an embedding table that each bag names: a gather. One group takes a bag, so its lanes
// all read the same index, and then neighbouring parts of that row of 128 floats.
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Table { vec4 table[]; };
layout(binding = 1) readonly buffer Indices { int indices[]; };
layout(binding = 2) writeonly buffer Result { vec4 result[]; };
layout(push_constant) uniform Sizes { int picks; };

void main() {
  int lane = int(gl_LocalInvocationID.x);
  int bag = int(gl_WorkGroupID.x);

  vec4 sum = vec4(0);
  for (int i = 0; i < picks; i++) sum += table[indices[bag * picks + i] * 32 + lane];
  result[bag * 32 + lane] = sum;
}
