#version 450
// Attention with a running softmax, one query to a work-item. The query and its weighted sum are both
// held in registers: with a HEAD of 64 that is 128 floats a lane, and a 128-register GPU must spill.
#extension GL_EXT_control_flow_attributes : require

#ifndef HEAD
#define HEAD 64
#endif
#define QUADS (HEAD / 4)

layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Queries { vec4 queries[]; };
layout(binding = 1) readonly buffer Keys { vec4 keys[]; };
layout(binding = 2) readonly buffer Values { vec4 values[]; };
layout(binding = 3) writeonly buffer Result { vec4 result[]; };
layout(push_constant) uniform Sizes { int tokens; float scale; };

void main() {
  int start = int(gl_GlobalInvocationID.x) * QUADS;

  vec4 query[QUADS];
  vec4 acc[QUADS];
  [[unroll]]
  for (int d = 0; d < QUADS; d++) {
    query[d] = queries[start + d] * scale;
    acc[d] = vec4(0);
  }

  float peak = -1e30;
  float total = 0.0;
  for (int token = 0; token < tokens; token++) {
    vec4 products = vec4(0);
    [[unroll]]
    for (int d = 0; d < QUADS; d++) products += query[d] * keys[token * QUADS + d];
    float score = products.x + products.y + products.z + products.w;

    float new_peak = max(peak, score);
    float fade = exp(peak - new_peak);
    float weight = exp(score - new_peak);
    peak = new_peak;
    total = total * fade + weight;
    [[unroll]]
    for (int d = 0; d < QUADS; d++) acc[d] = acc[d] * fade + weight * values[token * QUADS + d];
  }

  float share = 1.0 / total;
  [[unroll]]
  for (int d = 0; d < QUADS; d++) result[start + d] = acc[d] * share;
}
