// Adds a bias and clamps at zero, in half precision. The slow side moves one value at a time.
#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_shader_16bit_storage : require

layout(local_size_x = 256) in;
#if SLOW
layout(binding = 0) restrict readonly buffer XBlock { float16_t x[]; };
#else
layout(binding = 0) restrict readonly buffer XBlock { f16vec4 x[]; };
#endif
#if SLOW
layout(binding = 1) restrict readonly buffer BiasBlock { float16_t bias[]; };
#else
layout(binding = 1) restrict readonly buffer BiasBlock { f16vec4 bias[]; };
#endif
#if SLOW
layout(binding = 2) restrict buffer YBlock { float16_t y[]; };
#else
layout(binding = 2) restrict buffer YBlock { f16vec4 y[]; };
#endif

void main() {
#if SLOW
    [[unroll]] for (int k = 0; k < 8; k++) {
        int column = k * 256 + int(gl_LocalInvocationID.x), at = int(gl_WorkGroupID.x) * 2048 + column;
        y[at] = float16_t(max(float(x[at]) + float(bias[column]), 0.0));
    }
#else
    [[unroll]] for (int k = 0; k < 2; k++) {
        int column = k * 256 + int(gl_LocalInvocationID.x), at = int(gl_WorkGroupID.x) * 512 + column;
        y[at] = f16vec4(max(vec4(x[at]) + vec4(bias[column]), 0.0));
    }
#endif
}
