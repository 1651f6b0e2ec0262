// Attention with a running softmax, one query to a work-item. The query and its weighted sum are both
// held in registers: with a HEAD of 64 that is 128 floats a lane, and a 128-register GPU must spill.
#ifndef HEAD
#define HEAD 64
#endif
#define QUADS (HEAD / 4)

__attribute__((reqd_work_group_size(32, 1, 1)))
kernel void attention(global const float4 *queries, global const float4 *keys, global const float4 *values,
                      global float4 *result, int tokens, float scale) {
  int start = get_global_id(0) * QUADS;

  float4 query[QUADS];
  float4 acc[QUADS];
  #pragma unroll
  for (int d = 0; d < QUADS; d++) {
    query[d] = queries[start + d] * scale;
    acc[d] = 0;
  }

  float peak = -1e30f;
  float total = 0.0f;
  for (int token = 0; token < tokens; token++) {
    float4 products = 0;
    #pragma unroll
    for (int d = 0; d < QUADS; d++) products += query[d] * keys[token * QUADS + d];
    float score = products.x + products.y + products.z + products.w;

    float new_peak = max(peak, score);
    float fade = native_exp(peak - new_peak);
    float weight = native_exp(score - new_peak);
    peak = new_peak;
    total = total * fade + weight;
    #pragma unroll
    for (int d = 0; d < QUADS; d++) acc[d] = acc[d] * fade + weight * values[token * QUADS + d];
  }

  float share = native_recip(total);
  #pragma unroll
  for (int d = 0; d < QUADS; d++) result[start + d] = acc[d] * share;
}
