// A softened potential. The twin finds its cell with one division, outside the loop.

kernel void nbody(global const float4 *restrict bodies, global float *restrict potential, int sources,
                  int cell_size, int cell_bits) {
    int i = get_global_id(0);
#if TWIN
    int cell = i / cell_size;
#else
    int cell = i >> cell_bits;
#endif
    float4 p = bodies[i];
    float sum = 0.0f;
    for (int j = 0; j < sources; j++) {
        float4 q = bodies[cell * 512 + j];
        float3 d = q.xyz - p.xyz;
        sum += q.w * native_rsqrt(dot(d, d) + 0.01f);
    }
    potential[i] = sum;
}
