// Running sums beyond the L2. The twin declares more shared memory than it uses, but too little to matter.
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer XBlock { float x[]; };
layout(binding = 1) restrict buffer SumsBlock { float sums[]; };
layout(push_constant) uniform Scalars { int n; };
shared float totals[TWIN != 0 ? 1024 : 256];

void main() {
    int i = int(gl_GlobalInvocationID.x), lane = int(gl_LocalInvocationID.x);
    float sum = 0.0;
    [[unroll]] for (int r = 0; r < 40; r++)
        sum = 0.9 * sum + x[r * n + i];
    totals[lane] = sum;
    barrier();
    sums[i] = sum + totals[255 - lane];
}
