#version 450
// Many forms of AMD's instructions from one shader.
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require

layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { double d[64]; int64_t l[64]; f16vec2 h[64]; int8_t bytes[64]; int p[]; };
layout(binding = 1) uniform sampler2D source;
layout(binding = 2, rgba32f) uniform image2D target;
layout(push_constant) uniform Sizes { int n; };
shared int counts[64];

void main() {
  int t = int(gl_GlobalInvocationID.x), own[200];
  for (int k = 0; k < 200; k++) own[k] = p[k * n];
  for (int k = 0; k < p[t]; k++) {
    d[t] = sqrt(d[k]) / d[t + k] + double(l[k]);
    l[t] = l[t] * l[k] + (l[k + 1] >> t);
    h[t] = fma(h[k], h[t], f16vec2(bytes[t + k], h[t + 1].y));
    if ((k & t) != 0) bytes[k] = int8_t(atomicAdd(counts[k & 63], t) + atomicCompSwap(p[k], t, n));
  }
  barrier();
  p[t] = own[p[t] % 200] + subgroupInclusiveAdd(counts[t & 63]) + subgroupShuffle(t * n, p[t]) +
         int(subgroupBallot(t < n).x) + int(gl_SubgroupInvocationID);
  imageStore(target, ivec2(t, n), sin(textureLod(source, vec2(t, n), 1)) + imageLoad(target, ivec2(n, t)));
}
