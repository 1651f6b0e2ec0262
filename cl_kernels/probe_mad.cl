// The compute probe's chains of multiply-adds: CHAINS vectors of WIDTH, and 512 mads a trip.
// SHAPE: 0 is x * x + c; 1 is x * a + b with uniform a and b; 2 is x * y + z with y and z in each lane.
#ifndef SHAPE
#define SHAPE 0
#define BITS 32
#define INTEGER 0
#define WIDTH 1
#define CHAINS 8
#endif
#if INTEGER
#define SCALAR uint
#elif BITS == 32
#define SCALAR float
#elif BITS == 16 && defined(cl_khr_fp16)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define SCALAR half
#elif BITS == 64 && defined(cl_khr_fp64)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define SCALAR double
#elif BITS == 16
#error Unsupported: The device lacks cl_khr_fp16.
#else
#error Unsupported: The device lacks cl_khr_fp64.
#endif
#define JOINED(a, b) a##b
#define JOIN(a, b) JOINED(a, b)
#if WIDTH == 1
#define VECTOR SCALAR
#else
#define VECTOR JOIN(SCALAR, WIDTH)
#endif
#if INTEGER
#define VALUE(n) (n)
#define MAD(a, b, c) (a * b + c)
#else
#define VALUE(n) (SCALAR)((float)(n) * (-1.0f / 1024))
#define MAD(a, b, c) mad(a, b, c)
#endif

typedef union { VECTOR whole; SCALAR parts[WIDTH]; } Chain;

// `spread` is 0. The compiler cannot know that, and so keeps y and z for each lane.
__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void probe_mad(global float *result, uint trips, uint gain, uint offset, uint spread) {
  uint lane = get_local_id(0), own = SHAPE == 2 ? lane & spread : 0;
  VECTOR y = (VECTOR)(VALUE(gain + own)), z = (VECTOR)(VALUE(offset + own));

  VECTOR x[CHAINS];
#pragma unroll
  for (uint c = 0; c < CHAINS; c++) {
    Chain seed;
#pragma unroll
    for (uint w = 0; w < WIDTH; w++) seed.parts[w] = VALUE(2 * (lane + c * WIDTH + w));
    x[c] = seed.whole;
  }
#pragma unroll 1
  for (uint trip = 0; trip < trips; trip++) {
#pragma unroll
    for (uint step = 0; step < 512 / (CHAINS * WIDTH); step++) {
#pragma unroll
      for (uint c = 0; c < CHAINS; c++) x[c] = MAD(x[c], (SHAPE == 0 ? x[c] : y), z);
    }
  }
  Chain sum = {x[0]};
#pragma unroll
  for (uint c = 1; c < CHAINS; c++) sum.whole += x[c];
  SCALAR total = 0;
#pragma unroll
  for (uint w = 0; w < WIDTH; w++) total += sum.parts[w];
#if INTEGER
  total >>= 8;
#endif
  result[get_global_id(0)] = (float)total;
}
