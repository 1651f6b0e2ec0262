#version 450
// Adds a bias to each row and applies GELU in its sigmoid form. Values are stored as fp16 and worked on
// as fp32, which needs no fp16 arithmetic from the device.
#extension GL_EXT_shader_16bit_storage : require

layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Values { f16vec4 values[]; };
layout(binding = 1) readonly buffer Bias { f16vec4 bias[]; };
layout(binding = 2) writeonly buffer Result { f16vec4 result[]; };
layout(push_constant) uniform Sizes { int width4; };

void main() {
  int col = int(gl_GlobalInvocationID.x);
  int item = int(gl_GlobalInvocationID.y) * width4 + col;

  vec4 x = vec4(values[item]) + vec4(bias[col]);
  result[item] = f16vec4(x / (1.0 + exp(-1.702 * x)));
}
