// A three-point stencil on more data than the L2 holds. The twin walks each workgroup backwards.
#version 450

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer SrcBlock { float src[]; };
layout(binding = 1) restrict buffer DstBlock { float dst[]; };

void main() {
#if TWIN
    int i = int(gl_WorkGroupID.x) * 256 + 255 - int(gl_LocalInvocationID.x);
#else
    int i = int(gl_GlobalInvocationID.x);
#endif
    dst[i] = 0.25 * src[i] + 0.5 * src[i + 32] + 0.25 * src[i + 64];
}
