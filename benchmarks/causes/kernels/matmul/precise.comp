// Powers of 4 by 4 matrices applied to a vector. The slow side marks its sums precise.
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer MatrixBlock { vec4 matrix[]; };
layout(binding = 1) restrict readonly buffer XBlock { vec4 x[]; };
layout(binding = 2) restrict buffer YBlock { vec4 y[]; };
layout(push_constant) uniform Scalars { int steps; };

void main() {
    int i = int(gl_GlobalInvocationID.x);
    vec4 v = x[i], a = matrix[0], b = matrix[1], c = matrix[2], d = matrix[3];
    for (int s = 0; s < steps; s += 4) {
        [[unroll]] for (int k = 0; k < 4; k++) {
#if SLOW
            precise vec4 next = a * v.x + b * v.y + c * v.z + d * v.w;
#else
            vec4 next = a * v.x + b * v.y + c * v.z + d * v.w;
#endif
            v = next;
        }
    }
    y[i] = v;
}
