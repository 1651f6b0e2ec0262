// Kernels whose counts Nsight Compute knows. Each gets random words, zeroed results, and n = 37.
// The emulator was written without a look at the counts of those named held_out.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#define KERNEL(name) extern "C" __global__ void name(const unsigned *in, unsigned *out, int n)
#define T threadIdx.x
#define I (blockIdx.x * blockDim.x + threadIdx.x)
#define BITS __float_as_uint
#define FILL(tile, words) \
  __shared__ __align__(16) unsigned tile[words]; \
  for (int k = T; k < words; k += blockDim.x) tile[k] = in[k + blockIdx.x]; \
  __syncthreads()

__constant__ unsigned primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
__device__ float unit(unsigned x) { return (x >> 8) * 0x1p-23f - 1; }
__device__ unsigned folded(unsigned long long x) { return x ^ x >> 32; }
__device__ __noinline__ unsigned gcd(unsigned a, unsigned b) {
  while (b) { unsigned rest = a % b; a = b; b = rest; }
  return a;
}

KERNEL(strides) { out[I] = in[I] + in[2 * I + 1] + in[3 * I] + in[8 * I] + in[I / 4] + in[n] + in[I + 5]; }
KERNEL(gather) { out[I] = in[in[I] & 0xffff] + in[in[I] & 255]; }
KERNEL(widths) {
  uint4 a = ((const uint4 *)in)[I];
  uint2 b = ((const uint2 *)in)[3 * I];
  out[I] = a.x + a.y + a.z + a.w + b.x * b.y + ((const short *)in)[I] + ((const signed char *)in)[5 * I];
}
KERNEL(banks) {
  FILL(tile, 4096);
  out[I] = tile[T] + tile[2 * T] + tile[32 * T] + tile[T * 33 & 4095] + tile[T / 2] + tile[in[I] & 4095] +
           ((unsigned char *)tile)[T * 3] + ((short *)tile)[T * 32];
}
KERNEL(wide_shared) {
  FILL(tile, 4096);
  uint2 *two = (uint2 *)tile, a = two[T], b = two[T / 2 + 128], c = two[T * 4], d = two[in[I] & 2047];
  uint4 *four = (uint4 *)tile, e = four[T], f = four[T / 16], g = four[T * 2], h = four[T % 8 + 512];
  __syncthreads();
  four[T * 3] = make_uint4(a.x + a.y, b.x + b.y, c.x + c.y, d.x + d.y);
  two[1024 + T * 2] = make_uint2(e.x + e.y + e.z + e.w + f.x + f.y + f.z + f.w, g.x + g.y + g.z + g.w);
  __syncthreads();
  out[I] = tile[T * 12 + T % 4] + tile[2048 + T * 4 + T % 2] + h.x + h.y + h.z + h.w;
}
KERNEL(uneven_loop) {
  unsigned x = in[I];
  for (int k = x & 31; k > 0; k--) x = x * 5 + in[I + k];
  out[I] = x;
}
KERNEL(collatz) {
  unsigned x = (in[I] & 255) + 1, steps = 0;
  while (x != 1) { x = x & 1 ? 3 * x + in[x] % 1 + 1 : x / 2; steps++; }
  out[I] = steps;
}
KERNEL(breaks) {
  unsigned x = in[I];
  for (int a = 0; a < 5; a++) {
    for (int b = 0; b < n; b++) {
      x += in[(x & 1023) + b];
      if (x % 7 == 0) break;
      if (x % 5 == 0) continue;
      if (x % 61 == 0) goto done;
      x ^= in[I + b];
    }
    x += in[a];
  }
  x *= in[I + 1];
done:
  out[I] = x;
}
KERNEL(early_exit) {
  unsigned x = in[I];
  if (x % 3 == 0) return;
  for (int k = 0; k < n; k++) { x += in[I + k]; if (x % 16 == 0) return; }
  out[I] = x;
}
KERNEL(cases) {
  unsigned x = in[I];
  switch (x % 9) {
    case 0: x = in[I + 1] / (x | 1); break;
    case 1: x += in[2 * I];
    case 2: x *= in[3 * I]; break;
    case 3: x = __popc(in[x & 63]); break;
    case 4: x = __brev(in[x & 127]); break;
    case 5: x = __clz(in[x & 511]); break;
    case 6: x = primes[x >> 29]; break;
    case 7: return;
  }
  out[I] = x + in[I + 2];
}
KERNEL(calls) { unsigned x = in[I]; out[I] = x & 1 ? gcd(x & 0xfff, n * 6) : gcd(x >> 20, 360) + 1; }
KERNEL(tree) {
  FILL(tile, 128);
  for (int step = 1; step < blockDim.x; step *= 2) {
    if (2 * step * T < blockDim.x) tile[2 * step * T] += tile[2 * step * T + step];
    __syncthreads();
  }
  out[I] = tile[0] + __syncthreads_count(in[I] & 1) + __syncthreads_or(in[I] < 1 << 24) + __syncthreads_and(in[I] > 1 << 24);
}
#if __CUDA_ARCH__ >= 800
KERNEL(warp) {
  unsigned x = in[I], y = __shfl_xor_sync(~0u, x, 5) + __shfl_up_sync(~0u, x, 3, 8) + __shfl_down_sync(~0u, x, 2, 16);
  y += __shfl_sync(~0u, x, x & 31) + __match_any_sync(~0u, x & 3) + __reduce_add_sync(~0u, x) + __reduce_min_sync(~0u, (int)x);
  unsigned odd = __ballot_sync(~0u, x & 1);
  if (x & 1) y += __shfl_sync(odd, in[x & 255], __ffs(odd) - 1) + __all_sync(odd, x > 1 << 26);
  __syncwarp();
  out[I] = y + __any_sync(~0u, x < 1 << 26);
}
#endif
KERNEL(global_atomics) {
  unsigned x = in[I];
  atomicAdd(out + (x & 255), x); atomicMax(out + 256 + T / 4, x); atomicXor(out + 512 + T * 8, x);
  atomicAdd(out + 2000, 1); atomicAdd((float *)out + 2048 + (x & 15), 1.0f); atomicInc(out + 2100, 999);
  atomicAdd((unsigned long long *)out + 2048 + T, x); atomicMin((int *)out + 5000 + T, x);
}
KERNEL(shared_atomics) {
  FILL(tile, 256);
  atomicAdd(tile + (in[I] & 127), 1); atomicAdd(tile + T / 2, in[I]); atomicMax(tile + 128 + T, in[I + 1]);
  __syncthreads();
  out[I] = tile[T] + tile[T + 128];
}
KERNEL(private_array) {
  unsigned own[24];
  for (int k = 0; k < 24; k++) own[k] = in[I + k * n];
  for (int k = 0; k < 6; k++) own[own[k] % 24] += k;
  out[I] = own[in[I] % 24];
}
KERNEL(integers) {
  unsigned a = in[I], b = in[I + 1], c = in[I + 2];
  long long x = (long long)a << 32 | b, y = (long long)(int)c << (a & 15) | 1;
  out[I] = folded(x / y) + folded(x % n) + folded(x * y) + folded(__umul64hi(x, y)) + folded(__mul64hi(x, y)) +
           folded(x >> (c & 63)) + folded(min(x, y)) + (int)a / (int)(b >> 9 | 1) + __byte_perm(a, b, c) + abs((int)a) +
           __funnelshift_l(a, b, c) + __funnelshift_rc(a, b, c & 63) + __dp4a((int)a, (int)b, n) + __dp2a_lo(a, b, c) +
           __sad(a, b, c) + __mulhi(a, b) + __mul24(a, b) + ((int)a << 7 >> 20) + __vimax3_s32(a, b, c);
}
KERNEL(floats) {
  float a = __uint_as_float(in[I]), b = __uint_as_float(in[I + 1]), c = unit(in[I + 2]) * 100;
  out[I] = BITS(a / b) + BITS(sqrtf(a)) + BITS(__fmaf_rd(a, c, b)) + BITS(__fadd_ru(a, c)) + BITS(fminf(a, b)) + (int)a +
           __float2uint_ru(c) + BITS(floorf(c)) + BITS(__saturatef(a * c)) + BITS(__int2float_rz(in[I])) + (a < b) +
           folded((long long)a) + BITS(1 / b);
}
KERNEL(doubles) {
  double a = unit(in[I]) * 1e3, b = (int)in[I + 1];
  out[I] = folded(__double_as_longlong(a / b + sqrt(fabs(b)) + floor(a) + fmax(a, b) + exp(a / 100))) + (int)a + BITS(a * b);
}
#if __CUDA_ARCH__ >= 800
KERNEL(halves) {
  __half2 a = __floats2half2_rn(unit(in[I]), unit(in[I + 1])), b = __floats2half2_rn(unit(in[I + 2]) * 9, n);
  __half2 c = __hfma2(a, b, __hgt2(a, __lowhigh2highlow(a))) + __hmax2(a, -b) * __habs2(a);
  __nv_bfloat162 d = __floats2bfloat162_rn(unit(in[I]), n), e = __hfma2(d, d, d);
  out[I] = *(unsigned *)&c + *(unsigned *)&e + BITS(__high2float(c)) + __hlt(a.x, a.y) + __half2int_rn(b.x);
}
#endif
KERNEL(library) {
  float x = unit(in[I]);
  out[I] = 64 * (sinf(x * 3e5f) + expf(x) + logf(x + 2) + tanhf(x * 3) + powf(x + 2, x) + __cosf(x) + erff(x));
}
KERNEL(matrices) {
  using namespace nvcuda::wmma;
  __shared__ __align__(32) __half tile[512];
  for (int k = T; k < 512; k += blockDim.x) tile[k] = (int)(in[k + blockIdx.x] & 15) - 8;
  __syncthreads();
  fragment<matrix_a, 16, 16, 16, __half, row_major> a;
  fragment<matrix_b, 16, 16, 16, __half, row_major> b;
  fragment<accumulator, 16, 16, 16, float> c;
  fragment<matrix_a, 16, 16, 16, signed char, row_major> d;
  fragment<matrix_b, 16, 16, 16, signed char, col_major> e;
  fragment<accumulator, 16, 16, 16, int> f;
  fill_fragment(c, 1); fill_fragment(f, n);
  load_matrix_sync(a, tile, 32); load_matrix_sync(b, tile + 256, 16);
  load_matrix_sync(d, (const signed char *)in, 16); load_matrix_sync(e, (const signed char *)in + 256, 32);
  mma_sync(c, a, b, c); mma_sync(f, d, e, f);
  for (int k = 0; k < 8; k++) out[I] = out[I] * 3 + (int)c.x[k] + f.x[k];
}
KERNEL(async_copy) {
  __shared__ uint4 tile[128];
  __pipeline_memcpy_async(tile + T, (const uint4 *)in + I, 16);
  __pipeline_commit(); __pipeline_wait_prior(0); __syncthreads();
  out[I] = tile[127 - T].y;
}
KERNEL(generic) {
  FILL(tile, 256);
  const unsigned *volatile either = in[I] & 1 ? tile : in;
  out[I] = either[T];
}
KERNEL(held_out_bitonic) {
  FILL(tile, 128);
  for (int size = 2; size <= blockDim.x; size *= 2)
    for (int step = size / 2; step; step /= 2) {
      unsigned other = T ^ step;
      if (other > T && (tile[T] > tile[other]) == !(T & size)) { unsigned x = tile[T]; tile[T] = tile[other]; tile[other] = x; }
      __syncthreads();
    }
  out[I] = tile[T];
}
KERNEL(held_out_mandelbrot) {
  float a = unit(in[I]) - 0.5f, b = unit(in[I + 1]), x = 0, y = 0;
  int k = 0;
  for (; k < n && x * x + y * y < 4; k++) { float next = x * x - y * y + a; y = 2 * x * y + b; x = next; }
  out[I] = k;
}
KERNEL(held_out_sparse) {
  unsigned sum = 0, first = in[I] & 0xfff;
  for (unsigned k = first; k < first + in[I + 1] % 11; k++)
    if (in[k] & 3) sum += in[in[k] >> 18]; else sum = sum / (in[k + 1] % 9 + 1) + gcd(sum & 63, n + 3);
  out[I] = sum;
}
KERNEL(held_out_tiles) {
  FILL(tile, 2048);
  unsigned sum = 0;
  for (int k = 0; k < n / 4; k++) {
    uint4 a = ((uint4 *)tile)[T / 8 * 9 + k], b = ((uint4 *)tile)[256 + T % 8 * 2 + k * 16];
    uint2 c = ((uint2 *)tile)[T % 4 * 16 + T / 4 + k];
    sum += a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w + c.x * c.y;
  }
  out[I] = sum;
}
KERNEL(held_out_search) {
  FILL(tile, 1024);
  unsigned key = in[I], low = 0, high = 1024;
  while (low < high) {
    unsigned middle = (low + high) / 2;
    if ((tile[middle] ^ key) % 32 == 0) { out[I] = in[middle]; return; }
    if (tile[middle] < key) low = middle + 1; else high = middle;
  }
  out[I] = low;
}
