// The pull of 256 bodies on each particle. The slow side calls pow.

kernel void nbody(global const float4 *restrict bodies, global float *restrict pull, int sources) {
    int i = get_global_id(0);
    float4 p = bodies[i];
    float sum = 0.0f;
    for (int j = 0; j < sources; j++) {
        float4 q = bodies[j];
        float3 d = q.xyz - p.xyz;
        float r2 = dot(d, d) + 0.01f;
#if SLOW
        sum += q.w * pow(r2, -1.5f);
#else
        float r = native_rsqrt(r2);
        sum += q.w * r * r * r;
#endif
    }
    pull[i] = sum;
}
