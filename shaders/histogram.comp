#version 450
// Counts the bytes of a buffer, which is read as words. A group counts its chunk with atomics in local
// memory, then adds its 256 counts to the global ones.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Words { uint words[]; };
layout(binding = 1) buffer Bins { uint bins[]; };
layout(push_constant) uniform Sizes { int chunk; };

shared uint counts[256];

void main() {
  int lane = int(gl_LocalInvocationID.x);
  int start = int(gl_WorkGroupID.x) * chunk;

  counts[lane] = 0u;
  barrier();

  for (int i = lane; i < chunk; i += 256) {
    uint word = words[start + i];
    for (int shift = 0; shift < 32; shift += 8) atomicAdd(counts[(word >> shift) & 255u], 1u);
  }
  barrier();

  atomicAdd(bins[lane], counts[lane]);
}
