// The pull of all bodies on each probe point. A body is its position and, in w, its mass. Every lane
// reads the same body from global memory, and each pair takes an inverse square root.
__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void nbody(global const float4 *points, global const float4 *bodies, global float4 *pulls, int count,
                  float softening) {
  int item = get_global_id(0);
  float3 point = points[item].xyz;

  float3 pull = 0;
  for (int i = 0; i < count; i++) {
    float4 body = bodies[i];
    float3 apart = body.xyz - point;
    float nearness = native_rsqrt(dot(apart, apart) + softening);
    pull += apart * (body.w * nearness * nearness * nearness);
  }
  pulls[item] = (float4)(pull, 0.0f);
}
