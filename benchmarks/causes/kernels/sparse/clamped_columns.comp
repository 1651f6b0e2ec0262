// A product with 32 diagonals, from a tile. The slow side clamps each index, as a translator does for safety.
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer XBlock { float x[]; };
layout(binding = 1) restrict buffer YBlock { float y[]; };
layout(push_constant) uniform Scalars { int last; int first; };
shared float tile[768];

void main() {
    int lane = int(gl_LocalInvocationID.x);
    for (int k = lane; k < 768; k += 256) tile[k] = x[int(gl_WorkGroupID.x) * 512 + k];
    barrier();
    float sum = 0.0;
    [[unroll]] for (int k = 0; k < 64; k++) {
        int column = lane + 7 * k;
#if SLOW
        column = clamp(column, first, last);
#endif
        sum += tile[column] * float(k + 1);
    }
    y[int(gl_GlobalInvocationID.x)] = sum;
}
