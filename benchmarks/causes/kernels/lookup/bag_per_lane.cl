// Sums rows of an embedding table. The slow side gives each lane a bag, and the fast one a feature.

kernel void lookup(global const float *restrict table, global const int *restrict ids,
                   global float *restrict sums) {
    int i = get_global_id(0);
#if SLOW
    int bag = i / 2048 * 32 + i % 32, feature = i / 32 % 64;
#else
    int bag = i / 64, feature = i % 64;
#endif
    float sum = 0.0f;
    for (int k = 0; k < 8; k++) sum += table[ids[bag * 8 + k] * 64 + feature];
    sums[bag * 64 + feature] = sum;
}
