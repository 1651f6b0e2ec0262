// Counts the darts that land in each of four rings. The slow side adds each dart to a global counter.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer SeedsBlock { uint seeds[]; };
layout(binding = 1) restrict buffer RingsBlock { uint rings[]; };
layout(push_constant) uniform Scalars { int darts; };

void main() {
    uint state = seeds[int(gl_GlobalInvocationID.x)];
    uvec4 hits = uvec4(0);
    for (int d = 0; d < darts; d++) {
        state = state * 1664525u + 1013904223u;
        uint x = state >> 24, y = state >> 16 & 255, ring = (x * x + y * y) >> 15;
#if SLOW
        atomicAdd(rings[ring], 1u);
#else
        hits += uvec4(equal(uvec4(ring), uvec4(0, 1, 2, 3)));
#endif
    }
#if !SLOW
    hits = subgroupAdd(hits);
    if (gl_SubgroupInvocationID < 4) atomicAdd(rings[gl_SubgroupInvocationID], hits[gl_SubgroupInvocationID]);
#endif
}
