// A chain of scaled residual layers in half precision. The slow side takes one value at a time.
#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_shader_16bit_storage : require

layout(local_size_x = 256) in;
#if SLOW
layout(binding = 0) restrict readonly buffer XBlock { float16_t x[]; };
#else
layout(binding = 0) restrict readonly buffer XBlock { f16vec2 x[]; };
#endif
#if SLOW
layout(binding = 1) restrict buffer YBlock { float16_t y[]; };
#else
layout(binding = 1) restrict buffer YBlock { f16vec2 y[]; };
#endif
layout(push_constant) uniform Scalars { int layers; };

#if SLOW
#define Value float16_t
#else
#define Value f16vec2
#endif

void main() {
    int i = int(gl_GlobalInvocationID.x);
    Value v = x[i], h = v;
    for (int k = 0; k < layers; k += 16) {
        [[unroll]] for (int u = 0; u < 16; u++)
            h = fma(fma(h, Value(-0.125), Value(0.5)), h, v);
    }
    y[i] = h;
}
