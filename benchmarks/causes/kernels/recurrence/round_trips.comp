// A counter that is scaled and capped. The slow side keeps it as an integer and converts it at each step.
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer XBlock { int x[]; };
layout(binding = 1) restrict buffer YBlock { int y[]; };
layout(push_constant) uniform Scalars { int steps; float gain; float cap; };

void main() {
    int i = int(gl_GlobalInvocationID.x);
    float start = float(x[i]);
#if SLOW
    int state = x[i];
#else
    float state = start;
#endif
    for (int s = 0; s < steps; s += 8) {
        [[unroll]] for (int k = 0; k < 8; k++) {
#if SLOW
            state = int(abs(min(float(state) * gain, cap) - start));
#else
            state = abs(min(state * gain, cap) - start);
#endif
        }
    }
    y[i] = int(state) + x[i];
}
