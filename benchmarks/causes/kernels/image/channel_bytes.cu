// Blends two RGBA images. The slow side loads and stores each channel by itself.

extern "C" __global__ void image(const unsigned char *__restrict__ front,
                                 const unsigned char *__restrict__ back, unsigned char *__restrict__ mixed) {
#pragma unroll
    for (int k = 0; k < 4; k++) {
        int i = blockIdx.x * 1024 + k * 256 + threadIdx.x;
#if SLOW
        for (int c = 0; c < 4; c++) mixed[4 * i + c] = (front[4 * i + c] + back[4 * i + c]) / 2;
#else
        uchar4 a = ((const uchar4 *)front)[i], b = ((const uchar4 *)back)[i];
        ((uchar4 *)mixed)[i] =
            make_uchar4((a.x + b.x) / 2, (a.y + b.y) / 2, (a.z + b.z) / 2, (a.w + b.w) / 2);
#endif
    }
}
