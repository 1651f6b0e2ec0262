// The largest score of each query against 512 scalar keys. The slow side forbids unrolling.

kernel void attention(global const float *restrict q, global const float *restrict keys,
                      global float *restrict best, int count) {
    local float tile[512];
    int i = get_global_id(0);
    tile[get_local_id(0)] = keys[get_local_id(0)];
    tile[get_local_id(0) + 256] = keys[get_local_id(0) + 256];
    barrier(CLK_LOCAL_MEM_FENCE);
    float query = q[i], top = -9.0f;
#if SLOW
#pragma unroll 1
#else
#pragma unroll 16
#endif
    for (int k = 0; k < count; k++) top = fmax(top, query * tile[k]);
    best[i] = top;
}
