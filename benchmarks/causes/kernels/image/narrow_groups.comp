// A tone curve, applied many times. The slow side has workgroups of 4.
#version 450

layout(local_size_x = SLOW != 0 ? 4 : 256) in;
layout(binding = 0) restrict readonly buffer SrcBlock { float src[]; };
layout(binding = 1) restrict buffer DstBlock { float dst[]; };
layout(push_constant) uniform Scalars { int passes; };

void main() {
    int i = int(gl_GlobalInvocationID.x);
    float v = src[i], start = v;
    for (int p = 0; p < passes; p++) v = 0.5 * start + 0.4 * v * v * (1.5 - v);
    dst[i] = v;
}
