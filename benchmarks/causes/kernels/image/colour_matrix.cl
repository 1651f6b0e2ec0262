// Applies a colour matrix many times. The slow side turns contraction off.

#if SLOW
#pragma OPENCL FP_CONTRACT OFF
#endif

kernel void image(global const float4 *restrict src, global const float4 *restrict m,
                  global float4 *restrict dst, int passes) {
    int i = get_global_id(0);
    float4 v = src[i], r = m[0], g = m[1], b = m[2];
    for (int p = 0; p < passes; p++) v = r * v.x + g * v.y + b * v.z + 0.01f;
    dst[i] = v;
}
