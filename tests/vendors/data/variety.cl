// Many forms of AMD's instructions from one kernel.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

kernel void variety(global double *d, global long *l, global half2 *h, global int *p, global char *bytes,
                    read_only image2d_t in, write_only image2d_t out, sampler_t sampler, int n) {
  local int shared[64];
  int t = get_global_id(0), own[200];
  for (int k = 0; k < 200; k++) own[k] = p[k * n];
  for (int k = 0; k < p[t]; k++) {
    d[t] = sqrt(d[k]) / d[t + k] + l[k];
    l[t] = l[t] * l[k] / (l[k + 1] | 1);
    h[t] = fma(h[k], h[t], (half2)(bytes[t + k], h[t + 1].y));
    if (k & t) bytes[k] = atomic_add(&shared[k & 63], t) + atomic_cmpxchg(p + k, t, n);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  atom_add(l, own[p[t] % 200] + shared[t & 63]);
  float4 texel = read_imagef(in, sampler, (float2)(t, n));
  write_imagef(out, (int2)(t, n), sin(texel) + ((float8)(texel, texel * texel))[n & 7]);
}
