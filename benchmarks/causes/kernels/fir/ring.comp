// An echo with a delay of 8 samples. The slow side indexes its ring with a position that only the launch knows.
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer XBlock { float x[]; };
layout(binding = 1) restrict buffer EnergyBlock { float energy[]; };
layout(push_constant) uniform Scalars { int samples; int start; };

void main() {
    int i = int(gl_GlobalInvocationID.x);
    float ring[32], total = 0.0;
    [[unroll]] for (int k = 0; k < 32; k++)
        ring[k] = 0.0;
    for (int t = 0; t < samples; t += 32) {
        [[unroll]] for (int u = 0; u < 32; u++) {
#if SLOW
            int at = start + t + u;
#else
            int at = u;
#endif
            float y = x[(t + u) * 4096 + i % 4096] + 0.5 * ring[(at - 8) & 31] + 0.25 * ring[at & 31];
            ring[at & 31] = y;
            total += y * y;
        }
    }
    energy[i] = total;
}
