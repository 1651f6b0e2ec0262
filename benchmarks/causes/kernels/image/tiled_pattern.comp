// Sums eight layers of a repeating pattern. The slow side takes the sizes as push constants.
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer PatternBlock { float pattern[]; };
layout(binding = 1) restrict buffer DstBlock { float dst[]; };
layout(push_constant) uniform Scalars { int width; int period; };

void main() {
#if SLOW
    uint w = width, p = period;
#else
    const uint w = 1920, p = 96;
#endif
    uint i = uint(int(gl_GlobalInvocationID.x)), x = i % w, y = i / w;
    float sum = 0.0;
    [[unroll]] for (uint layer = 0; layer < 8; layer++)
        sum += pattern[(y + 5 * layer) % (p + layer) * 256 + x % (p + 8 * layer)];
    dst[i] = sum;
}
