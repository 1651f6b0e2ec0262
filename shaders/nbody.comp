#version 450
// The pull of all bodies on each probe point. A body is its position and, in w, its mass. Every lane
// reads the same body from global memory, and each pair takes an inverse square root.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Points { vec4 points[]; };
layout(binding = 1) readonly buffer Bodies { vec4 bodies[]; };
layout(binding = 2) writeonly buffer Pulls { vec4 pulls[]; };
layout(push_constant) uniform Sizes { int count; float softening; };

void main() {
  int item = int(gl_GlobalInvocationID.x);
  vec3 point = points[item].xyz;

  vec3 pull = vec3(0);
  for (int i = 0; i < count; i++) {
    vec4 body = bodies[i];
    vec3 apart = body.xyz - point;
    float nearness = inversesqrt(dot(apart, apart) + softening);
    pull += apart * (body.w * nearness * nearness * nearness);
  }
  pulls[item] = vec4(pull, 0.0);
}
