#version 450
// Shrinks an image to a quarter of its width and height. Each of four bilinear taps falls on the corner
// between four texels, so together they average a 4 x 4 block. `texel` is 1 / the source's side.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform texture2D source;
layout(binding = 1) uniform sampler bilinear;
layout(binding = 2, rgba32f) writeonly uniform image2D result;
layout(push_constant) uniform Sizes { float texel; };

void main() {
  int x = int(gl_GlobalInvocationID.x);
  int y = int(gl_GlobalInvocationID.y);

  vec4 sum = vec4(0);
  for (int dy = 1; dy < 4; dy += 2) {
    for (int dx = 1; dx < 4; dx += 2) {
      vec2 corner = vec2(4 * x + dx, 4 * y + dy) * texel;
      sum += textureLod(sampler2D(source, bilinear), corner, 0.0);
    }
  }
  imageStore(result, ivec2(x, y), sum * 0.25);
}
