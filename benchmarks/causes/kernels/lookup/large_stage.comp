// Follows links through a table. The slow side sizes its staging array for the largest case.
#version 450

layout(local_size_x = 64) in;
layout(binding = 0) restrict readonly buffer LinksBlock { uint links[]; };
layout(binding = 1) restrict buffer EndsBlock { uint ends[]; };
layout(push_constant) uniform Scalars { int hops; int mask; };
shared uint stage[SLOW != 0 ? 12000 : 64];

void main() {
    int lane = int(gl_LocalInvocationID.x);
    uint at = uint(int(gl_WorkGroupID.x)) % 4096 * 64;
    for (int h = 0; h < hops; h++) at = links[at + uint(h)] & ~63u;
    stage[lane] = links[at + lane];
    barrier();
    ends[int(gl_GlobalInvocationID.x)] = stage[(lane + 1) & mask];
}
