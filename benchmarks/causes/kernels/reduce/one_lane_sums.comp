// The largest value of each row. On the slow side one lane goes through all the partial results.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer XBlock { float x[]; };
layout(binding = 1) restrict buffer LargestBlock { float largest[]; };
shared float partial[256];

void main() {
    int lane = int(gl_LocalInvocationID.x);
    partial[lane] = x[int(gl_GlobalInvocationID.x)];
    barrier();
    float best = -9.0;
#if SLOW
    if (lane == 0)
        for (int k = 0; k < 256; k++) best = max(best, abs(partial[k]) * 0.5 + partial[k]);
#else
    if (gl_SubgroupID == 0) {
        for (uint k = gl_SubgroupInvocationID; k < 256; k += gl_SubgroupSize)
            best = max(best, abs(partial[k]) * 0.5 + partial[k]);
        best = subgroupMax(best);
    }
#endif
    if (lane == 0) largest[int(gl_WorkGroupID.x)] = best;
}
