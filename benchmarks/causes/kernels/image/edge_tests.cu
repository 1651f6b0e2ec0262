// A 7 by 7 dilation of a padded image. The slow side tests both coordinates of every tap.

extern "C" __global__ void image(const float *__restrict__ src, float *__restrict__ dst, int width,
                                 int height, int radius) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, x = i % 2048 + 3, y = i / 2048 + 3;
    float best = -9.0f;
    for (int dy = -radius; dy <= radius; dy++) {
#pragma unroll
        for (int dx = -3; dx <= 3; dx++) {
#if SLOW
            if (x + dx < 0 || x + dx >= width || y + dy < 0 || y + dy >= height) continue;
#endif
            best = fmaxf(best, src[(y + dy) * 2080 + x + dx] - 0.01f * dx);
        }
    }
    dst[i] = best;
}
