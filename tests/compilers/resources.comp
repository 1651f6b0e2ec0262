#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types : require

layout(local_size_x_id = 0, local_size_x = 32, local_size_y = 2) in;
layout(constant_id = 1) const int ROWS = 4;
layout(constant_id = 2) const float GAIN = 1.5;
layout(constant_id = 7) const bool NEGATE = false;

struct Range { float low; uint count; };
layout(buffer_reference) readonly buffer Weights { vec2 w[]; };

layout(binding = 0) readonly buffer Halves { f16vec4 halves[]; };
layout(binding = 0) readonly buffer Bytes { int8_t bytes[]; };
layout(binding = 3, scalar) writeonly buffer Output { uint length_; vec3 points[]; } result;
layout(set = 2, binding = 0) uniform Settings { mat3 turn; Range range; float steps[3]; } settings;
layout(set = 2, binding = 1) buffer Table { float values[]; } tables[3];
layout(set = 2, binding = 2, rgba32f) uniform writeonly image2D picture;
layout(set = 2, binding = 3) uniform isampler2DArray layers;
layout(set = 2, binding = 4) uniform texture3D volume;
layout(set = 2, binding = 5) uniform sampler nearest;
layout(set = 2, binding = 6) uniform samplerBuffer texels;
#ifdef NO_DESCRIPTOR_INDEXING
#define POOL tables[0]
#else
layout(set = 3, binding = 0) buffer Pool { float values[]; } pools[];
#define POOL pools[nonuniformEXT(i % 2)]
#endif
layout(push_constant) uniform Push { Weights weights; ivec2 shift; float16_t bias; };

shared vec3 tile[gl_WorkGroupSize.x * ROWS + 1];
shared float never_used[1000];

void main() {
    uint i = gl_LocalInvocationIndex;
    tile[i] = settings.turn * vec3(halves[i].xyz) + settings.steps[i % 3] + settings.range.low;
    barrier();
    float sum = tables[1].values[i] + POOL.values[i] + weights.w[i].x + bytes[i];
    sum += textureLod(layers, vec3(i), 0).x + textureLod(sampler3D(volume, nearest), vec3(i), 0).x;
    sum += texelFetch(texels, int(i)).x + bias;
    result.points[i] = tile[i ^ 1] * (NEGATE ? -GAIN : GAIN);
    imageStore(picture, ivec2(i) + shift, vec4(sum));
}
