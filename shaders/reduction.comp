#version 450
// The sum of each chunk of values. A group reads its chunk with a stride, then folds the 256 partial
// sums in local memory.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Values { float values[]; };
layout(binding = 1) writeonly buffer Sums { float sums[]; };
layout(push_constant) uniform Sizes { int chunk; };

shared float partial[256];

void main() {
  int lane = int(gl_LocalInvocationID.x);
  int group = int(gl_WorkGroupID.x);

  float sum = 0.0;
  for (int i = lane; i < chunk; i += 256) sum += values[group * chunk + i];
  partial[lane] = sum;
  barrier();

  for (int reach = 128; reach > 0; reach >>= 1) {
    if (lane < reach) partial[lane] += partial[lane + reach];
    barrier();
  }
  if (lane == 0) sums[group] = partial[0];
}
