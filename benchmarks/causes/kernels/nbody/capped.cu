// Each thread moves 12 particles. The slow side is held to 32 registers.

extern "C" __global__ void nbody(const float4 *__restrict__ bodies, float *__restrict__ potential, int n,
                                 int sources) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 p[12];
    float sum[12] = {};
#pragma unroll
    for (int k = 0; k < 12; k++) p[k] = bodies[k * n + i];
#pragma unroll 1
    for (int j = 0; j < sources; j++) {
        float4 q = bodies[j];
#pragma unroll
        for (int k = 0; k < 12; k++) {
            float x = q.x - p[k].x, y = q.y - p[k].y, z = q.z - p[k].z;
            sum[k] += q.w * rsqrtf(x * x + y * y + z * z + p[k].w);
        }
    }
#pragma unroll
    for (int k = 0; k < 12; k++) potential[k * n + i] = sum[k];
}
