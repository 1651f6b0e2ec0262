#version 450
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer A { double a[]; };
layout(binding = 1) readonly buffer B { double b[]; };
layout(binding = 2) writeonly buffer C { double c[]; };

void main() {
  uint id = gl_GlobalInvocationID.x;
  c[id] = (b[id] > 0 ? a[id] < 0 ? -a[id] : sqrt(a[id]) : a[id]) / b[id] + trunc(a[id] * 1000);
}
