// Kernels that are typical of real ports, one to a paragraph. pairs.py makes each one's GLSL twin.

__attribute__((reqd_work_group_size(128, 1, 1)))
kernel void heat_1d(global const float *u, global float *next, float diffusion, float dt, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  float left = i > 0 ? u[i - 1] : 0.0f;
  float right = i < n - 1 ? u[i + 1] : 0.0f;
  next[i] = u[i] + diffusion * (left - 2.0f * u[i] + right) * dt;
}

__attribute__((reqd_work_group_size(16, 16, 1)))
kernel void jacobi_2d(global const float *src, global const float *rhs, global float *dst, int width, int height,
                      float omega, float h2) {
  int x = get_global_id(0);
  int y = get_global_id(1);
  if (x >= width || y >= height) return;
  int at = y * width + x;
  float value = src[at];
  if (x > 0 && y > 0 && x < width - 1 && y < height - 1) {
    float around = src[at - 1] + src[at + 1] + src[at - width] + src[at + width];
    value += omega * (0.25f * (around - h2 * rhs[at]) - value);
  }
  dst[at] = value;
}

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void pack_rgb565(global const float4 *colours, global uint *texels, float gain, float lift, uint count) {
  uint i = get_global_id(0);
  if (i < count) {
    float4 c = clamp(colours[i] * gain + lift, 0.0f, 1.0f);
    uint r = (uint)(c.x * 31.0f + 0.5f);
    uint g = (uint)(c.y * 63.0f + 0.5f);
    uint b = (uint)(c.z * 31.0f + 0.5f);
    texels[i] = (r << 11) | (g << 5) | b;
  }
}

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void gather(global const float *table, global const int *indices, global float *picked, float scale,
                   float shift, int n) {
  int i = get_global_id(0);
  if (i < n) picked[i] = table[indices[i]] * scale - shift;
}

__attribute__((reqd_work_group_size(128, 1, 1)))
kernel void bin_samples(global const float *samples, global uint *counts, float lo, float hi, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  float v = samples[i];
  if (v < lo || v >= hi) return;
  int bin = (int)((v - lo) / (hi - lo) * 64.0f);
  atomic_add(&counts[min(bin, 63)], 1u);
}

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void soft_threshold(global float *x, global float *y, float threshold, float limit) {
  uint i = get_global_id(0);
  float v = x[i];
  float shrunk = 0.0f;
  if (v > threshold) shrunk = v - threshold;
  if (v < -threshold) shrunk = v + threshold;
  y[i] = clamp(shrunk, -limit, limit);
}

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void masked_scores(global const float *scores, global const int *mask, global const float *bias,
                          global float *result, float scale, float slope, uint n) {
  uint i = get_global_id(0);
  if (i >= n) return;
  result[i] = mask[i] != 0 ? scores[i] * scale + slope * bias[i] : -1e9f;
}

__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void gelu_tanh(global const float *src, global float *dst, uint n) {
  uint i = get_global_id(0);
  if (i >= n) return;
  float x = src[i];
  dst[i] = 0.5f * x * (1.0f + tanh(0.7978846f * (x + 0.044715f * x * x * x)));
}

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void swiglu(global const float *gate, global const float *up, global float *result, float beta) {
  uint i = get_global_id(0);
  float g = gate[i];
  result[i] = g / (1.0f + exp(-beta * g)) * up[i];
}

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void integrate(global float *pos, global float *vel, global float *force, float dt, float drag, uint n) {
  uint i = get_global_id(0);
  if (i >= n) return;
  vel[i] += (force[i] - drag * vel[i]) * dt;
  pos[i] += vel[i] * dt;
}

__attribute__((reqd_work_group_size(128, 1, 1)))
kernel void sgd_momentum(global float *weights, global float *velocity, global const float *grads, float lr,
                         float momentum, float decay, int n) {
  int i = get_global_id(0);
  if (i < n) {
    float g = grads[i] + decay * weights[i];
    float v = momentum * velocity[i] + g;
    velocity[i] = v;
    weights[i] -= lr * v;
  }
}

__attribute__((reqd_work_group_size(16, 8, 1)))
kernel void flip_blend(global const float *top, global const float *bottom, global float *blended, uint width,
                       uint height, uint stride, float opacity) {
  uint x = get_global_id(0);
  uint y = get_global_id(1);
  if (x < width && y < height) {
    float over = top[(height - 1u - y) * stride + x];
    blended[y * stride + x] = opacity * over + (1.0f - opacity) * bottom[y * stride + x];
  }
}

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void partial_dot(global const float *a, global const float *b, global float *partials, uint n) {
  local float cache[64];
  uint gid = get_global_id(0);
  uint lid = get_local_id(0);
  uint group = get_group_id(0);
  cache[lid] = gid < n ? a[gid] * b[gid] : 0.0f;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint s = 32u; s > 0u; s >>= 1) {
    if (lid < s) cache[lid] += cache[lid + s];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (lid == 0u) partials[group] = cache[0];
}

__attribute__((reqd_work_group_size(128, 1, 1)))
kernel void block_range(global int *data, global int *ranges) {
  local int lows[128];
  local int highs[128];
  int i = get_global_id(0);
  int tid = get_local_id(0);
  int block = get_group_id(0);
  lows[tid] = data[i] >> 2;
  highs[tid] = data[i] >> 2;
  for (int span = 64; span >= 1; span /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (tid < span) {
      lows[tid] = min(lows[tid], lows[tid + span]);
      highs[tid] = max(highs[tid], highs[tid + span]);
    }
  }
  if (tid == 0) ranges[block] = highs[0] - lows[0];
}

__attribute__((reqd_work_group_size(8, 8, 1)))
kernel void sgemm(global const float *A, global const float *B, global float *C, int M, int N, int K, float alpha,
                  float beta) {
  int col = get_global_id(0);
  int row = get_global_id(1);
  if (row >= M || col >= N) return;
  float acc = 0.0f;
  for (int k = 0; k < K; k++) acc += A[row * K + k] * B[k * N + col];
  C[row * N + col] = alpha * acc + beta * C[row * N + col];
}

__attribute__((reqd_work_group_size(32, 1, 1)))
kernel void rms_norm(global const float *x, global const float *weight, global float *y, int ncols, float eps) {
  local float squares[32];
  int tid = get_local_id(0);
  int row = get_group_id(0);
  float sum = 0.0f;
  for (int col = tid; col < ncols; col += 32) sum += x[row * ncols + col] * x[row * ncols + col];
  squares[tid] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  float total = 0.0f;
  for (int lane = 0; lane < 32; lane++) total += squares[lane];
  float scale = rsqrt(total / (float)(ncols) + eps);
  for (int col = tid; col < ncols; col += 32) y[row * ncols + col] = x[row * ncols + col] * scale * weight[col];
}

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void requantise(global const int *acc, global int *quantised, int zero_point, int qmin, int qmax, uint n) {
  uint i = get_global_id(0);
  if (i >= n) return;
  int rounded = ((acc[i] >> 7) + 1) >> 1;
  quantised[i] = clamp(rounded + zero_point, qmin, qmax);
}

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void rotate_pairs(global float *xy, global const float *angles, float frequency, float phase, uint pairs) {
  uint i = get_global_id(0);
  if (i >= pairs) return;
  float theta = angles[i] * frequency + phase;
  float x0 = xy[2u * i];
  float x1 = xy[2u * i + 1u];
  xy[2u * i] = x0 * cos(theta) - x1 * sin(theta);
  xy[2u * i + 1u] = x0 * sin(theta) + x1 * cos(theta);
}
