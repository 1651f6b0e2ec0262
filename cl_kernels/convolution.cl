// A TAPS x TAPS filter over an image that is already padded: the source is TAPS - 1 wider and higher
// than the result. The group stages its 16 x 16 pixels and their halo in local memory.
#ifndef TAPS
#define TAPS 5
#endif
#define SPAN (16 + TAPS - 1)

__attribute__((reqd_work_group_size(16, 16, 1)))
kernel void convolution(global const float *source, global const float *weights, global float *result, int width) {
  local float tile[SPAN * SPAN];
  int x = get_local_id(0);
  int y = get_local_id(1);
  int left = get_group_id(0) * 16;
  int top = get_group_id(1) * 16;

  for (int i = y * 16 + x; i < SPAN * SPAN; i += 256) {
    tile[i] = source[(top + i / SPAN) * (width + TAPS - 1) + left + i % SPAN];
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  float sum = 0.0f;
  for (int dy = 0; dy < TAPS; dy++) {
    for (int dx = 0; dx < TAPS; dx++) sum += weights[dy * TAPS + dx] * tile[(y + dy) * SPAN + x + dx];
  }
  result[(top + y) * width + left + x] = sum;
}
