#version 450
// A TAPS x TAPS filter over an image that is already padded: the source is TAPS - 1 wider and higher
// than the result. The group stages its 16 x 16 pixels and their halo in local memory.
#ifndef TAPS
#define TAPS 5
#endif
#define SPAN (16 + TAPS - 1)

layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) readonly buffer Weights { float weights[]; };
layout(binding = 2) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Sizes { int width; };

shared float tile[SPAN * SPAN];

void main() {
  int x = int(gl_LocalInvocationID.x);
  int y = int(gl_LocalInvocationID.y);
  int left = int(gl_WorkGroupID.x) * 16;
  int top = int(gl_WorkGroupID.y) * 16;

  for (int i = y * 16 + x; i < SPAN * SPAN; i += 256) {
    tile[i] = source[(top + i / SPAN) * (width + TAPS - 1) + left + i % SPAN];
  }
  barrier();

  float sum = 0.0;
  for (int dy = 0; dy < TAPS; dy++) {
    for (int dx = 0; dx < TAPS; dx++) sum += weights[dy * TAPS + dx] * tile[(y + dy) * SPAN + x + dx];
  }
  result[(top + y) * width + left + x] = sum;
}
