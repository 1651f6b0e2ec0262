// Shrinks an image to a quarter of its width and height. Each of four bilinear taps falls on the corner
// between four texels, so together they average a 4 x 4 block. `texel` is 1 / the source's side.
__attribute__((reqd_work_group_size(8, 8, 1)))
kernel void downsample(read_only image2d_t source, sampler_t bilinear, write_only image2d_t result, float texel) {
  int x = get_global_id(0);
  int y = get_global_id(1);

  float4 sum = 0;
  for (int dy = 1; dy < 4; dy += 2) {
    for (int dx = 1; dx < 4; dx += 2) {
      float2 corner = (float2)(4 * x + dx, 4 * y + dy) * texel;
      sum += read_imagef(source, bilinear, corner);
    }
  }
  write_imagef(result, (int2)(x, y), sum * 0.25f);
}
