// Hashes each key in one of four ways. On the slow side neighbouring lanes take different ways.

extern "C" __global__ void lookup(const unsigned *__restrict__ keys, unsigned *__restrict__ hashes,
                                  int rounds) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
#if !SLOW
    i = i / 128 * 128 + i % 32 * 4 + i / 32 % 4;
#endif
    unsigned h = keys[i];
    if (i % 4 == 0)
        for (int r = 0; r < rounds; r++) h = (h ^ h >> 15) * 2246822519u;
    else if (i % 4 == 1)
        for (int r = 0; r < rounds; r++) h = (h << 5) + (h ^ h >> 3);
    else if (i % 4 == 2)
        for (int r = 0; r < rounds; r++) h = (h * 40503u) ^ (h >> 7);
    else
        for (int r = 0; r < rounds; r++) h = __brev(h) * 69069u + 1;
    hashes[i] = h;
}
