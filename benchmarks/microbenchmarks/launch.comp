#version 450
// The GLSL twin of launch.cl.
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Links { uint links[]; };
layout(binding = 1) writeonly buffer Result { uint result[]; };
layout(push_constant) uniform Mark { uint key; };

void main() {
  if (gl_GlobalInvocationID.x != 0) return;
  uint at = key;
  for (int load = 0; load < LOADS; load++) at = links[at];
  float x = at;
  [[unroll]] for (int step = 0; step < STEPS; step++) x = fma(x, key - 6, key - 7);
  result[0] = uint(x);
}
