// Relaxes each node once for each of its edges. The slow side has one busy node in every four, and the fast one groups them.

kernel void sparse(global const float *restrict x, global float *restrict y, int few, int many) {
    int i = get_global_id(0);
#if SLOW
    int node = i;
#else
    int node = i / 128 * 128 + i % 32 * 4 + (i / 32 + i / 128) % 4;
#endif
    int edges = node % 4 == 0 ? many : few;
    float v = x[node], rank = v;
    for (int e = 0; e < edges; e++) rank = 0.15f * v + 0.5f * rank * (1.0f - 0.25f * rank * rank);
    y[node] = rank;
}
