// Random walks of two kinds, chosen by warp on one side and by block on the twin. No warp diverges.

extern "C" __global__ void montecarlo(const unsigned *__restrict__ seeds, int *__restrict__ ends, int steps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
#if TWIN
    i = i / 512 * 512 + i % 256 / 32 * 64 + i / 256 % 2 * 32 + i % 32;
#endif
    unsigned state = seeds[i];
    if (i / 32 % 2)
        for (int s = 0; s < steps; s++) state = (state ^ state >> 13) * 1664525u;
    else
        for (int s = 0; s < steps; s++) state = (state ^ state >> 7) * 22695477u;
    ends[i] = state;
}
