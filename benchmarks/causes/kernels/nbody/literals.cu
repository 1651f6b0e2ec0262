// A softened potential. On the slow side two literals lack their suffix, which makes the sums double.

extern "C" __global__ void nbody(const float4 *__restrict__ bodies, float *__restrict__ potential,
                                 int sources) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 p = bodies[i];
    float sum = 0.0f;
    for (int j = 0; j < sources; j++) {
        float4 q = bodies[j];
        float x = q.x - p.x, y = q.y - p.y, z = q.z - p.z;
#if SLOW
        sum += 0.3 * q.w * rsqrtf(x * x + y * y + z * z + 0.01);
#else
        sum += 0.3f * q.w * rsqrtf(x * x + y * y + z * z + 0.01f);
#endif
    }
    potential[i] = sum;
}
