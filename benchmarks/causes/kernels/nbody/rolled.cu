// The distance to the nearest of 1,024 bodies on a line. The slow side forbids unrolling.

extern "C" __global__ void nbody(const float *__restrict__ x, float *__restrict__ nearest, int sources) {
    __shared__ float tile[1024];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    for (int k = threadIdx.x; k < 1024; k += 256) tile[k] = x[k] + 0.001f;
    __syncthreads();
    float p = x[i], best = 9.0f;
#if SLOW
#pragma unroll 1
#else
#pragma unroll 16
#endif
    for (int j = 0; j < sources; j += 2)
        best = fminf(best, fminf(fabsf(tile[j] - p), fabsf(tile[j + 1] - p)));
    nearest[i] = best;
}
