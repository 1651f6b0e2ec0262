// The CUDA twin of nbody.comp.
__global__ void __launch_bounds__(64)
nbody(const float4 *points, const float4 *bodies, float4 *pulls, int count, float softening) {
  int item = blockIdx.x * 64 + threadIdx.x;
  float4 point = points[item];

  float4 pull = {};
  for (int i = 0; i < count; i++) {
    float4 body = bodies[i];
    float x = body.x - point.x, y = body.y - point.y, z = body.z - point.z;
    float nearness = rsqrtf(x * x + y * y + z * z + softening);
    float strength = body.w * nearness * nearness * nearness;
    pull.x += x * strength;
    pull.y += y * strength;
    pull.z += z * strength;
  }
  pulls[item] = pull;
}
