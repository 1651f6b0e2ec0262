// Softmax denominators over 256 scalar keys. The twin has workgroups of 128 in place of 256.

kernel void attention(global const float *restrict q, global const float *restrict keys,
                      global float *restrict sums, int count) {
    int i = get_global_id(0);
    float query = q[i], sum = 0.0f;
    for (int k = 0; k < count; k++) sum += native_exp2(query * keys[k]);
    sums[i] = sum;
}
