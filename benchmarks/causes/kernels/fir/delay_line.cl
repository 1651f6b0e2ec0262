// A bank of 16-tap filters on one signal. The slow side shifts its delay line, which the fast one renames by unrolling.

kernel void fir(global const float *restrict x, global const float *restrict taps,
                global float *restrict energy, int samples) {
    int i = get_global_id(0);
    float w[16], line[16], total = 0.0f;
#pragma unroll
    for (int k = 0; k < 16; k++) {
        w[k] = taps[k] + i % 7;
        line[k] = 0.0f;
    }
    local float in[256];
    in[get_local_id(0)] = x[get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
#if SLOW
#pragma unroll 1
    for (int t = 0; t < samples; t++) {
#pragma unroll
        for (int k = 15; k > 0; k--) line[k] = line[k - 1];
        line[0] = in[t];
        float sum = 0.0f;
#pragma unroll
        for (int k = 0; k < 16; k++) sum += w[k] * line[k];
        total += sum * sum;
    }
#else
#pragma unroll 1
    for (int t = 0; t < samples; t += 16) {
#pragma unroll
        for (int u = 0; u < 16; u++) {
            line[u] = in[t + u];
            float sum = 0.0f;
#pragma unroll
            for (int k = 0; k < 16; k++) sum += w[k] * line[(u - k) & 15];
            total += sum * sum;
        }
    }
#endif
    energy[i] = total;
}
