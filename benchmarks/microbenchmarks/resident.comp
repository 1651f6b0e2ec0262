#version 450
// The GLSL twin of resident.cl.
layout(local_size_x = LANES) in;
layout(binding = 0) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Length { int steps; };
shared float held[KIB * 256];

void main() {
  held[gl_LocalInvocationID.x] = 0;
  barrier();
  if (gl_LocalInvocationID.x != 0) return;
  float x = 0;
  for (int step = 0; step < steps; step++) x = held[int(x)];
  result[gl_WorkGroupID.x] = x + 1;
}
