#version 450
// Transposes a matrix through 32 x 32 tiles of local memory, so that reads and writes both run along
// rows. A tile's rows are 33 long, which spreads each column over the memory banks.
layout(local_size_x = 32, local_size_y = 8) in;
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Sizes { int width; int height; };

shared float tile[32 * 33];

void main() {
  int x = int(gl_LocalInvocationID.x);
  int y = int(gl_LocalInvocationID.y);
  int left = int(gl_WorkGroupID.x) * 32;
  int top = int(gl_WorkGroupID.y) * 32;

  for (int r = 0; r < 32; r += 8) tile[(y + r) * 33 + x] = source[(top + y + r) * width + left + x];
  barrier();
  for (int r = 0; r < 32; r += 8) result[(left + y + r) * height + top + x] = tile[x * 33 + y + r];
}
