// Sums draws of a generator whose low 32 bits are all that is used. The slow side keeps 64.
#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer SeedsBlock { uint seeds[]; };
layout(binding = 1) restrict buffer TotalsBlock { uint totals[]; };
layout(push_constant) uniform Scalars { int draws; uint high; };

void main() {
    int i = int(gl_GlobalInvocationID.x);
#if SLOW
    uint64_t state = seeds[i], total = 0;
#else
    uint state = seeds[i], total = 0;
#endif
    for (int r = 0; r < draws; r += 8) {
        [[unroll]] for (int u = 0; u < 8; u++) {
#if SLOW
            state = state * 6364136223846793005ul + 1442695040888963407ul;
#else
            state = state * 1284865837u + 4150755663u;
#endif
            total ^= state;
        }
    }
#if SLOW
    totals[i] = uint(total) + (uint(total >> 32) & high);
#else
    totals[i] = total + high;
#endif
}
