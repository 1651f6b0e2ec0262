#version 450
// Four independent chains of multiply-adds, with no memory traffic in the loop: the time is all
// arithmetic, and proportional to `trips`. One trip is 8 steps of each chain.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Seeds { vec4 seeds[]; };
layout(binding = 1) writeonly buffer Result { vec4 result[]; };
layout(push_constant) uniform Chain { int trips; float gain; float offset; };

void main() {
  int item = int(gl_GlobalInvocationID.x);

  vec4 x = seeds[item];
  for (int trip = 0; trip < trips; trip++) {
    for (int i = 0; i < 8; i++) x = x * gain + offset;
  }
  result[item] = x;
}
