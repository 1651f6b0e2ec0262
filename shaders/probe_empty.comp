#version 450
// The latency probe's kernel: one store, which shows that it ran.
layout(local_size_x = 256) in;
layout(binding = 0) writeonly buffer Result { uint result[]; };
layout(push_constant) uniform Mark { uint key; };

void main() {
  if (gl_GlobalInvocationID.x == 0) result[0] = key;
}
