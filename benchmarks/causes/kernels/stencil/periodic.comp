// A periodic moving average. The slow side wraps with a remainder, and the fast one with a mask.
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer SrcBlock { float src[]; };
layout(binding = 1) restrict buffer DstBlock { float dst[]; };
layout(push_constant) uniform Scalars { uint n; uint step; };

void main() {
    uint i = uint(int(gl_GlobalInvocationID.x));
    float sum = 0.0;
    [[unroll]] for (uint k = 0; k < 24; k++) {
#if SLOW
        sum += src[(i + k * step) % n];
#else
        sum += src[(i + k * step) & (n - 1)];
#endif
    }
    dst[i] = sum / 24.0;
}
