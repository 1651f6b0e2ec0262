// A layer of 64 rectified units on three inputs. The slow side loads each weight by itself.
#version 450

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer XBlock { float x[]; };
#if SLOW
layout(binding = 1) restrict readonly buffer WeightsBlock { float weights[]; };
#else
layout(binding = 1) restrict readonly buffer WeightsBlock { vec4 weights[]; };
#endif
layout(binding = 2) restrict buffer YBlock { float y[]; };
layout(push_constant) uniform Scalars { int n; int units; };

void main() {
    int i = int(gl_GlobalInvocationID.x);
    vec4 v = vec4(x[i], x[n + i], x[2 * n + i], 1.0);
    float sum = 0.0;
    for (int k = 0; k < units; k++) {
#if SLOW
        vec4 w = vec4(weights[4 * k], weights[4 * k + 1], weights[4 * k + 2], weights[4 * k + 3]);
#else
        vec4 w = weights[k];
#endif
        sum += max(dot(w, v), 0.0);
    }
    y[i] = sum;
}
