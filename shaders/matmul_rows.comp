#version 450
// C = A x B with no local memory. A work-item owns ROWS rows of four columns, and holds a strip of A
// in registers beside its sums, so register pressure grows quickly with ROWS.
#ifndef ROWS
#define ROWS 8
#endif

layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer A { vec4 a[]; };
layout(binding = 1) readonly buffer B { vec4 b[]; };
layout(binding = 2) writeonly buffer C { vec4 c[]; };
layout(push_constant) uniform Sizes { int n4; };

void main() {
  int col = int(gl_GlobalInvocationID.x);
  int row = int(gl_GlobalInvocationID.y) * ROWS;

  vec4 acc[ROWS];
  for (int r = 0; r < ROWS; r++) acc[r] = vec4(0);

  for (int k = 0; k < n4; k++) {
    vec4 x[ROWS];
    for (int r = 0; r < ROWS; r++) x[r] = a[(row + r) * n4 + k];
    for (int j = 0; j < 4; j++) {
      vec4 y = b[(4 * k + j) * n4 + col];
      for (int r = 0; r < ROWS; r++) acc[r] += x[r][j] * y;
    }
  }

  for (int r = 0; r < ROWS; r++) c[(row + r) * n4 + col] = acc[r];
}
