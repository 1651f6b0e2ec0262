// Gathers pages of a cache through a table. The slow side declares 32 KB of shared memory for 32 lanes.
#version 450

layout(local_size_x = 32) in;
layout(binding = 0) restrict readonly buffer PagesBlock { int pages[]; };
layout(binding = 1) restrict readonly buffer CacheBlock { float cache[]; };
layout(binding = 2) restrict buffer MixedBlock { float mixed[]; };
layout(push_constant) uniform Scalars { int count; };
shared float row[SLOW != 0 ? 8192 : 32];

void main() {
    int lane = int(gl_LocalInvocationID.x);
    float sum = 0.0;
    for (int k = 0; k < count; k++) sum += cache[pages[int(gl_WorkGroupID.x) * count + k] * 32 + lane];
    row[lane] = sum;
    barrier();
    mixed[int(gl_GlobalInvocationID.x)] = sum - 0.5 * row[lane ^ 1];
}
