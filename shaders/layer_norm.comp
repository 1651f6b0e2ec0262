#version 450
// Normalises each row to mean 0 and variance 1, then scales and shifts it. One group takes a row, and
// folds its sum and its sum of squares together.
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Values { float values[]; };
layout(binding = 1) readonly buffer Gamma { float gamma[]; };
layout(binding = 2) readonly buffer Beta { float beta[]; };
layout(binding = 3) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Sizes { int width; float epsilon; };

shared vec2 partial[128];

void main() {
  int lane = int(gl_LocalInvocationID.x);
  int start = int(gl_WorkGroupID.x) * width;

  vec2 sums = vec2(0);
  for (int i = lane; i < width; i += 128) {
    float x = values[start + i];
    sums += vec2(x, x * x);
  }
  partial[lane] = sums;
  barrier();
  for (int reach = 64; reach > 0; reach >>= 1) {
    if (lane < reach) partial[lane] += partial[lane + reach];
    barrier();
  }

  vec2 means = partial[0] / float(width);
  float scale = inversesqrt(means.y - means.x * means.x + epsilon);
  for (int i = lane; i < width; i += 128) {
    result[start + i] = (values[start + i] - means.x) * scale * gamma[i] + beta[i];
  }
}
