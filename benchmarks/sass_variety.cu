// As many forms of SASS as a few kernels will draw out of ptxas.
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>
using namespace nvcuda;

__constant__ float table[256];

extern "C" __global__ void numbers(double *d, long long *l, float *f, __half2 *h, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int k = 0; k < n; k++) {
    d[i] = sqrt(d[i + k]) / d[k] + (double)l[k] + floor(d[k + 1]) + f[k];
    l[i] = l[i] * l[k] / (l[k + 1] | 1) + (long long)d[k] + (long long)f[k] + min(l[k], l[k + 2]);
    f[i] = __sinf(f[k]) / f[k + 1] + (float)d[k] + (float)l[k] + table[i & 255] + __popc(i * k);
    h[i] = __hfma2(h[k], h[k + 1], __hgt2(h[i], __floats2half2_rn(f[k], f[i])));
  }
}

extern "C" __global__ void memory(float4 *v, unsigned long long *u, int *p, int n) {
  __shared__ float4 tile[64];
  __shared__ int count;
  int t = threadIdx.x, own[32];
  for (int k = 0; k < 32; k++) own[k] = p[k * n];
  __pipeline_memcpy_async(&tile[t], &v[t], sizeof(float4));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  v[t] = tile[63 - t];
  u[t] = atomicCAS(u + n, u[1], u[2]) + atomicAdd(u + t, u[3]) + clock64();
  atomicAdd(&v[n].x, 1.0f);
  __threadfence();
  p[t] = own[p[t] & 31] + atomicMax(&count, t) + __shfl_xor_sync(~0u, t * n, 1) + __ballot_sync(~0u, t < n) +
         __match_any_sync(~0u, u[t]) + __syncthreads_count(t > n) + __dp4a(p[1], p[2], n);
  switch (p[n]) {
    case 0: p[1] = t; break;
    case 1: p[t] = n / t; break;
    case 2: u[n] = t; break;
    case 3: v[n].y = t; break;
    case 4: p[7] += t; break;
    default: return;
  }
}

extern "C" __global__ void images(cudaTextureObject_t texture, cudaSurfaceObject_t surface, float4 *v) {
  float4 at = v[threadIdx.x];
  float4 sum = tex2D<float4>(texture, at.x, at.y);
  sum.x += tex3D<float>(texture, at.y, at.z, at.w) + tex1Dfetch<float>(texture, threadIdx.x);
  sum.y += tex2DLod<float2>(texture, at.w, at.x, at.z).y + surf2Dread<float>(surface, threadIdx.x * 4, 1);
  surf2Dwrite(sum, surface, threadIdx.x * 16, blockIdx.x);
}

template <typename In, typename Out> __device__ void product(const In *in, Out *out) {
  __shared__ In tile[256];
  tile[threadIdx.x] = in[threadIdx.x];
  __syncwarp();
  wmma::fragment<wmma::matrix_a, 16, 16, 16, In, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, In, wmma::col_major> b;
  wmma::fragment<wmma::accumulator, 16, 16, 16, Out> c;
  wmma::load_matrix_sync(a, tile, 16);
  wmma::load_matrix_sync(b, in, 16);
  wmma::load_matrix_sync(c, out, 16, wmma::mem_row_major);
  wmma::mma_sync(c, a, b, c);
  wmma::store_matrix_sync(out, c, 16, wmma::mem_row_major);
}

extern "C" __global__ void matrices(__half *h, float *f, signed char *b, int *i) {
  product(h, f);
  product(h, h);
  product(b, i);
}
