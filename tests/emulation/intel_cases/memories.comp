#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
// Reads a constant table and a private array, moves bytes and shorts, and has a workgroup of three dimensions.
layout(local_size_x = 3, local_size_y = 5, local_size_z = 2) in;
layout(binding = 0) readonly buffer Keys { uint8_t keys[]; };
layout(binding = 1) buffer Sums { uint sums[]; };
layout(binding = 2) buffer Shorts { uint16_t shorts[]; };
layout(binding = 3) uniform Sizes { int count; };
const uint PRIMES[16] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53};

void main() {
  uint id = gl_GlobalInvocationID.x + 6 * (gl_GlobalInvocationID.y + 10 * gl_GlobalInvocationID.z);
  uint own[600], key = uint(keys[id]);
  for (int i = 0; i < count; i++) own[i] = id * i;
  sums[id] = own[2 * key] + PRIMES[key & 15];
  shorts[id] = uint16_t(key * 3 + sums.length() - 240);
}
