// A cascade of 256 one-pole sections at rest. The slow side takes one section in each pass.
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer XBlock { float x[]; };
layout(binding = 1) restrict buffer YBlock { float y[]; };
layout(push_constant) uniform Scalars { int sections; float pole; };

void main() {
    int i = int(gl_GlobalInvocationID.x);
    float v = x[i], state = v;
#if SLOW
    [[dont_unroll]] for (int k = 0; k < sections; k++)
        state = state * pole + v;
#else
    for (int k = 0; k < sections; k += 32) {
        [[unroll]] for (int u = 0; u < 32; u++)
            state = state * pole + v;
    }
#endif
    y[i] = state;
}
