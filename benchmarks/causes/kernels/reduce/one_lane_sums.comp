// The largest value of each row. On the slow side one lane goes through the whole row.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer XBlock { float x[]; };
layout(binding = 1) restrict buffer LargestBlock { float largest[]; };
shared float partial[1024];

void main() {
    int lane = int(gl_LocalInvocationID.x);
    for (int k = 0; k < 1024; k += 256) partial[k + lane] = x[int(gl_WorkGroupID.x) * 1024 + k + lane];
    barrier();
    float best = -9.0;
#if SLOW
    if (lane == 0)
        for (int k = 0; k < 1024; k++) best = max(best, abs(partial[k]) * 0.5 + partial[k]);
#else
    if (gl_SubgroupID == 0) {
        for (uint k = gl_SubgroupInvocationID; k < 1024; k += gl_SubgroupSize)
            best = max(best, abs(partial[k]) * 0.5 + partial[k]);
        best = subgroupMax(best);
    }
#endif
    if (lane == 0) largest[int(gl_WorkGroupID.x)] = best;
}
