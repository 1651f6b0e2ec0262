// A random third of the ports, kept apart so that the verifier is not tuned to them.

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void axpby(global const float *x, global float *y, float alpha, float beta, uint n) {
  uint i = get_global_id(0);
  if (i >= n) return;
  y[i] = alpha * x[i] + beta * y[i];
}

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void row_mean(global const float *matrix, global float *means, int rows, int cols) {
  int row = get_global_id(0);
  if (row >= rows) return;
  float sum = 0.0f;
  for (int col = 0; col < cols; col++) sum += matrix[row * cols + col];
  means[row] = sum / (float)(cols);
}

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void rgba_to_grey(global const uint *pixels, global uint *grey) {
  uint i = get_global_id(0);
  uint pixel = pixels[i];
  uint r = pixel & 255u;
  uint g = (pixel >> 8) & 255u;
  uint b = (pixel >> 16) & 255u;
  grey[i] = (77u * r + 150u * g + 29u * b + 128u) >> 8;
}

__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void hash_keys(global uint *keys, global uint *hashes, uint seed, uint salt) {
  uint i = get_global_id(0);
  uint h = (keys[i] ^ seed) + salt;
  h ^= h >> 16;
  h *= 0x85ebca6bu;
  h ^= h >> 13;
  h *= 0xc2b2ae35u;
  hashes[i] = h ^ (h >> 16);
}

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void haversine(global const float2 *points, global float *metres, float lat0, float lon0, float radius,
                      int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  float2 p = points[i];
  float a = sin(0.5f * (p.x - lat0));
  float b = sin(0.5f * (p.y - lon0));
  float h = a * a + cos(p.x) * cos(lat0) * b * b;
  metres[i] = 2.0f * radius * asin(sqrt(clamp(h, 0.0f, 1.0f)));
}

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void tone_map(global const float *hdr, global float *ldr, float exposure, float gamma) {
  uint i = get_global_id(0);
  float light = max(hdr[i], 0.0f) * exposure;
  float mapped = light / (1.0f + light);
  ldr[i] = mapped <= 0.0031308f ? 12.92f * mapped : 1.055f * pow(mapped, 1.0f / gamma) - 0.055f;
}

__attribute__((reqd_work_group_size(8, 8, 1)))
kernel void sobel(global const float *src, global float *dst, int width, int height, int pitch) {
  int x = get_global_id(0);
  int y = get_global_id(1);
  if (x >= width || y >= height) return;
  int west = max(x - 1, 0);
  int east = min(x + 1, width - 1);
  int above = max(y - 1, 0) * pitch;
  int level = y * pitch;
  int below = min(y + 1, height - 1) * pitch;
  float gx = src[above + east] + 2.0f * src[level + east] + src[below + east];
  gx -= src[above + west] + 2.0f * src[level + west] + src[below + west];
  float gy = src[below + west] + 2.0f * src[below + x] + src[below + east];
  gy -= src[above + west] + 2.0f * src[above + x] + src[above + east];
  dst[y * width + x] = sqrt(gx * gx + gy * gy);
}

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void fir(global const float *signal, global const float *coeffs, global float *filtered, int n, int taps) {
  int i = get_global_id(0);
  if (i >= n) return;
  float acc = 0.0f;
  for (int k = 0; k < taps; k++) {
    if (i - k >= 0) acc += coeffs[k] * signal[i - k];
  }
  filtered[i] = acc;
}

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void dequantise_q4(global const uint *quants, global const float *scales, global float *values) {
  uint word = get_global_id(0);
  uint bits = quants[word];
  float d = scales[word / 4u];
  for (uint j = 0u; j < 8u; j++) {
    int q = (int)((bits >> (4u * j)) & 15u) - 8;
    values[word * 8u + j] = d * (float)(q);
  }
}
