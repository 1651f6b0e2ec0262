// Many small matrix-vector products. The slow side sums in the output, which may alias the inputs.

kernel void gemv(global const float *a, global const float *x, global float *y, int depth) {
    int i = get_global_id(0), row = i % 4096, batch = i / 4096;
#if SLOW
    y[i] = 0.0f;
    for (int k = 0; k < depth; k++) y[i] += a[k * 4096 + row] * x[batch * depth + k];
#else
    float sum = 0.0f;
    for (int k = 0; k < depth; k++) sum += a[k * 4096 + row] * x[batch * depth + k];
    y[i] = sum;
#endif
}
