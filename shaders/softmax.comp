#version 450
// The softmax of each row, one group to a row, in three passes: the maximum, the sum, the quotients.
// GLSL's exp and division are as loose as OpenCL's native_ functions, so the two sides use those.
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Logits { float logits[]; };
layout(binding = 1) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Sizes { int width; };

shared float peaks[128];
shared float sums[128];

void main() {
  int lane = int(gl_LocalInvocationID.x);
  int start = int(gl_WorkGroupID.x) * width;

  float peak = logits[start];
  for (int i = lane; i < width; i += 128) peak = max(peak, logits[start + i]);
  peaks[lane] = peak;
  barrier();
  for (int reach = 64; reach > 0; reach >>= 1) {
    if (lane < reach) peaks[lane] = max(peaks[lane], peaks[lane + reach]);
    barrier();
  }
  peak = peaks[0];

  float sum = 0.0;
  for (int i = lane; i < width; i += 128) sum += exp(logits[start + i] - peak);
  sums[lane] = sum;
  barrier();
  for (int reach = 64; reach > 0; reach >>= 1) {
    if (lane < reach) sums[lane] += sums[lane + reach];
    barrier();
  }

  float scale = 1.0 / sums[0];
  for (int i = lane; i < width; i += 128) result[start + i] = exp(logits[start + i] - peak) * scale;
}
