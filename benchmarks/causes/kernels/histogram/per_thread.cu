// Each thread counts the nibbles of its words. The slow side indexes its counters by the data.

extern "C" __global__ void histogram(const unsigned *__restrict__ words, unsigned *__restrict__ counts,
                                     int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
#if SLOW
    unsigned count[16] = {};
#else
    unsigned low = 0, high = 0, count[16] = {};
#endif
    for (int k = 0; k < 16; k++) {
        unsigned word = words[k * n + i];
#pragma unroll
        for (int s = 0; s < 32; s += 4) {
            unsigned bin = word >> s & 15;
#if SLOW
            count[bin]++;
#else
            unsigned one = 1u << 4 * (bin & 7);
            low += bin < 8 ? one : 0;
            high += bin < 8 ? 0 : one;
#endif
        }
#if !SLOW
#pragma unroll
        for (int b = 0; b < 8; b++) {
            count[b] += low >> 4 * b & 15;
            count[b + 8] += high >> 4 * b & 15;
        }
        low = high = 0;
#endif
    }
#pragma unroll
    for (int b = 0; b < 16; b++) counts[b * n + i] = count[b];
}
