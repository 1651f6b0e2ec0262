// A chain of leaky rectifiers. The twin names its steps in a function.
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer XBlock { float x[]; };
layout(binding = 1) restrict buffer YBlock { float y[]; };
layout(push_constant) uniform Scalars { int layers; float slope; };

float leaky(float v) { return max(v * slope, v); }

void main() {
    int i = int(gl_GlobalInvocationID.x);
    float v = x[i], h = v;
    for (int k = 0; k < layers; k += 8) {
        [[unroll]] for (int u = 0; u < 8; u++) {
#if TWIN
            h = leaky(v - 0.5 * h);
#else
            h = v - 0.5 * h;
            h = max(h, slope * h);
#endif
        }
    }
    y[i] = h;
}
