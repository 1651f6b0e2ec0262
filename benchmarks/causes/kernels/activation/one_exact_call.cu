// A SiLU on more data than the L2 holds. The twin calls the exact exponential, whose cost the memory hides.

__device__ float silu(float v) { return __fdividef(v, 1.0f + (TWIN ? expf(-v) : __expf(-v))); }

extern "C" __global__ void activation(const float4 *__restrict__ x, float4 *__restrict__ y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 v = x[i];
    y[i] = make_float4(silu(v.x), silu(v.y), silu(v.z), silu(v.w));
}
