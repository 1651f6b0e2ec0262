// Sums rotary embeddings over 32 frequencies. The slow side calls sin and cos.

kernel void activation(global const float2 *restrict x, global float *restrict y, int bands) {
    int i = get_global_id(0);
    float2 v = x[i];
    float angle = (i % 512) * 0.01f, sum = 0.0f;
    for (int k = 0; k < bands; k++, angle *= 0.9f) {
#if SLOW
        sum += v.x * cos(angle) - v.y * sin(angle);
#else
        sum += v.x * native_cos(angle) - v.y * native_sin(angle);
#endif
    }
    y[i] = sum;
}
