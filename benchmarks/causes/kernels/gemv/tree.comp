// A workgroup sums eight rows of products. The slow side uses a tree of barriers in place of subgroup sums.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer ABlock { float a[]; };
layout(binding = 1) restrict readonly buffer XBlock { float x[]; };
layout(binding = 2) restrict buffer YBlock { float y[]; };
shared float partial[256];

void main() {
    int lane = int(gl_LocalInvocationID.x);
    for (int row = int(gl_WorkGroupID.x) * 8; row < int(gl_WorkGroupID.x) * 8 + 8; row++) {
        float sum = a[row * 256 + lane] * x[lane];
#if SLOW
        partial[lane] = sum;
        barrier();
        for (int d = 128; d > 0; d /= 2) {
            if (lane < d) partial[lane] += partial[lane + d];
            barrier();
        }
        if (lane == 0) y[row] = partial[0];
#else
        sum = subgroupAdd(sum);
        if (subgroupElect()) partial[gl_SubgroupID] = sum;
        barrier();
        if (gl_SubgroupID == 0) {
            sum = 0.0;
            for (uint k = gl_SubgroupInvocationID; k < gl_NumSubgroups; k += gl_SubgroupSize)
                sum += partial[k];
            sum = subgroupAdd(sum);
            if (lane == 0) y[row] = sum;
        }
#endif
        barrier();
    }
}
