// Transposes through a tile. The slow side does not pad it.
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer SrcBlock { float src[]; };
layout(binding = 1) restrict buffer DstBlock { float dst[]; };
layout(push_constant) uniform Scalars { int rows; };
shared float tile[32][SLOW != 0 ? 32 : 33];

void main() {
    int x = int(gl_LocalInvocationID.x) % 32, y = int(gl_LocalInvocationID.x) / 32,
        left = int(gl_WorkGroupID.x) % 64 * 32, top = int(gl_WorkGroupID.x) / 64 * 32;
    [[unroll]] for (int k = 0; k < 32; k += 8)
        tile[y + k][x] = src[(top + y + k) * 2048 + left + x];
    barrier();
    [[unroll]] for (int k = 0; k < 32; k += 8)
        dst[(left + y + k) * rows + top + x] = tile[x][y + k];
}
