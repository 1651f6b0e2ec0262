#version 450
// A quantised matrix times a vector, as in decoding a language model. Weights are signed bytes, read four
// to a word, with one scale for each 32 of them. One group takes a row.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Weights { int weights[]; };
layout(binding = 1) readonly buffer Scales { float scales[]; };
layout(binding = 2) readonly buffer X { vec4 x[]; };
layout(binding = 3) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Sizes { int width4; };

shared float partial[64];

void main() {
  int lane = int(gl_LocalInvocationID.x);
  int row = int(gl_WorkGroupID.x);

  vec4 sums = vec4(0);
  for (int i = lane; i < width4; i += 64) {
    int at = row * width4 + i;
    ivec4 bytes = (ivec4(weights[at]) << ivec4(24, 16, 8, 0)) >> 24;
    sums += vec4(bytes) * scales[at >> 3] * x[i];
  }
  partial[lane] = sums.x + sums.y + sums.z + sums.w;
  barrier();

  for (int reach = 32; reach > 0; reach >>= 1) {
    if (lane < reach) partial[lane] += partial[lane + reach];
    barrier();
  }
  if (lane == 0) y[row] = partial[0];
}
