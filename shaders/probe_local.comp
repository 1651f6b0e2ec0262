#version 450
#extension GL_EXT_control_flow_attributes : require
// The memory probe's local-memory bandwidth: 128 bytes a work-item each trip, with no bank conflict.
layout(local_size_x = 256) in;
layout(binding = 0) writeonly buffer Result { uint result[]; };
layout(push_constant) uniform Walk { uint trips; uint stride; };
shared uvec4 tile[1024];

void main() {
  uint at = gl_LocalInvocationID.x;
  for (uint i = at; i < 1024; i += 256) tile[i] = i + uvec4(0, 1, 2, 3);
  barrier();

  uvec4 sum = uvec4(0);
  for (uint trip = 0; trip < trips; trip++) {
    [[unroll]] for (uint k = 0; k < 8; k++) sum += tile[at + k * 64];
    at = (at + stride) % 512;
  }
  result[gl_GlobalInvocationID.x] = sum.x + sum.y + sum.z + sum.w;
}
