// A tall matrix times a vector, in a grid-stride loop. The slow side launches 24 workgroups.
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer ABlock { float a[]; };
layout(binding = 1) restrict readonly buffer XBlock { float x[]; };
layout(binding = 2) restrict buffer YBlock { float y[]; };
layout(push_constant) uniform Scalars { int rows; };

void main() {
    for (int row = int(gl_GlobalInvocationID.x); row < rows;
         row += int(gl_NumWorkGroups.x * gl_WorkGroupSize.x)) {
        float sum = 0.0;
        [[unroll]] for (int k = 0; k < 32; k++)
            sum += a[k * rows + row] * x[k];
        y[row] = sum;
    }
}
