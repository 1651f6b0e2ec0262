// A dilated filter on a padded signal. The slow side reads through an accessor that checks each index.

float element(global const float *array, long index, long length) {
#if SLOW
    if (index < 0 || index >= length) return 0.0f;
#endif
    return array[index];
}

kernel void fir(global const float *restrict x, global float *restrict y, int length) {
    long i = get_global_id(0);
    float sum = 0.0f;
#pragma unroll
    for (int k = 0; k < 48; k++) sum += element(x, i + 32 * k, length) * (1.0f / (k + 1));
    y[i] = sum;
}
