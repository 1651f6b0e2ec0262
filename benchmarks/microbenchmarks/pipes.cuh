// The latency and the rate of each pipe, of branches, and of fetching instructions.
#pragma once
#include "harness.cuh"

constexpr int UNROLL = 32, PASSES = 64;

#define OPERATION(name, type, constraint, code)                                   \
  struct name {                                                                   \
    using Type = type;                                                            \
    __device__ static void apply(type &x, type y) {                               \
      asm volatile(code : "+" constraint(x) : constraint(y));                     \
    }                                                                             \
  };

OPERATION(Ffma, float, "f", "fma.rn.f32 %0, %0, %1, %1;")
OPERATION(fmnmx, float, "f", "{.reg .f32 t; neg.f32 t, %0; max.f32 %0, t, %1;}")
OPERATION(shf, u32, "r", "shf.l.wrap.b32 %0, %0, %1, %1;")
OPERATION(prmt, u32, "r", "prmt.b32 %0, %0, %1, %0;")
OPERATION(imad, u32, "r", "mad.lo.u32 %0, %0, %0, %1;")
OPERATION(imad_hi, u32, "r", "mul.hi.u32 %0, %0, %1;")
OPERATION(imad_wide, u64, "l", "{.reg .u32 a, b; mov.b64 {a, b}, %0; mul.wide.u32 %0, a, b;}")
OPERATION(idp, u32, "r", "dp4a.u32.u32 %0, %0, %1, %1;")
OPERATION(hfma2, u32, "r", "fma.rn.f16x2 %0, %0, %1, %1;")
OPERATION(dfma, double, "d", "fma.rn.f64 %0, %0, %1, %1;")
OPERATION(mufu, float, "f", "ex2.approx.ftz.f32 %0, %0;")
OPERATION(f2i, u32, "r", "{.reg .f32 t; mov.b32 t, %0; cvt.rzi.s32.f32 %0, t;}")
OPERATION(i2fp, u32, "r", "{.reg .f32 t; cvt.rn.f32.s32 t, %0; mov.b32 %0, t;}")
OPERATION(i2f, u32, "r", "{.reg .f32 t; cvt.rp.f32.s32 t, %0; mov.b32 %0, t;}")
OPERATION(f2fp, u32, "r", "{.reg .f32 a, b; mov.b32 a, %0; mov.b32 b, %1; cvt.rn.f16x2.f32 %0, a, b;}")
OPERATION(f2f_64, u32, "r", "{.reg .f32 a; .reg .f64 d; mov.b32 a, %0; cvt.f64.f32 d, a; mov.b64 {_, %0}, d;}")
OPERATION(i2f_byte, u32, "r", "{.reg .f32 t; cvt.rn.f32.s8 t, %0; mov.b32 %0, t;}")
OPERATION(widen_half, u32, "r", "{.reg .f32 t; .reg .f16 a, b; mov.b32 {a, b}, %0; cvt.f32.f16 t, b; mov.b32 %0, t;}")
OPERATION(viadd_shf, u32, "r", "{add.u32 %0, %0, 77; shf.l.wrap.b32 %0, %0, %1, %1;}")
OPERATION(popc, u32, "r", "popc.b32 %0, %0;")
OPERATION(shfl, u32, "r", "shfl.sync.idx.b32 %0, %0, %1, 31, -1;")
OPERATION(redux, u32, "r", "{.reg .u32 t; xor.b32 t, %0, %1; redux.sync.add.u32 %0, t, -1;}")
OPERATION(isetp_sel, u32, "r", "{.reg .pred p; setp.lt.u32 p, %0, 77; selp.u32 %0, %1, 3, p;}")

#define MATRIX(name, code)                                                                                       \
  struct name {                                                                                                  \
    using Type = uint4;                                                                                          \
    __device__ static void apply(uint4 &x, uint4 y) {                                                            \
      asm volatile("mma.sync.aligned." code                                                                      \
                   : "+r"(x.x), "+r"(x.y), "+r"(x.z), "+r"(x.w)                                                  \
                   : "r"(y.x), "r"(y.y), "r"(y.z), "r"(y.w));                                                    \
    }                                                                                                            \
  };

MATRIX(hmma, "m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%4,%5}, {%0,%1,%2,%3};")
MATRIX(hmma_f16, "m16n8k16.row.col.f16.f16.f16.f16 {%0,%1}, {%4,%5,%6,%7}, {%4,%5}, {%0,%1};")
MATRIX(imma, "m16n8k32.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%4,%5}, {%0,%1,%2,%3};")

// Odd chains run the second operation, which shows whether two share a pipe.
template <class Even, class Odd, int CHAINS> __global__ void chains(char *data, long long *out) {
  using A = typename Even::Type;
  using B = typename Odd::Type;
  A even[CHAINS], a = ((A *)data)[threadIdx.x + 1];
  B odd[CHAINS], b = ((B *)data)[threadIdx.x + 2];
  for (int c = 0; c < CHAINS; c++) even[c] = ((A *)data)[threadIdx.x + 64 * c], odd[c] = ((B *)data)[threadIdx.x + 96 * c];
  Stopwatch watch;
#pragma unroll 1
  for (int pass = 0; pass < PASSES * 8; pass++)
#pragma unroll
    for (int step = 0; step < 4 * UNROLL; step++)
      if (int c = step % CHAINS; c % 2) Odd::apply(odd[c], b);
      else Even::apply(even[c], a);
  watch.stop(out);
  for (int c = 0; c < CHAINS; c++)
    if (c % 2) ((B *)data)[8192 + threadIdx.x + 1024 * c] = odd[c];
    else ((A *)data)[8192 + threadIdx.x + 1024 * c] = even[c];
}

template <class Even, class Odd = Even> void pipe(std::string name) {
  double count = PASSES * 8 * 4 * UNROLL;
  report(core_cycles([] { chains<Even, Odd, 1><<<1, 32>>>(arena, clocks); }) / count, "latency " + name);
  report(core_cycles([] { chains<Even, Odd, 8><<<1, 32>>>(arena, clocks); }) / count, "lone-issue " + name);
  report(core_cycles([] { chains<Even, Odd, 8><<<1, 512>>>(arena, clocks); }) / count / 4, "issue " + name);
}

template <int LENGTH> __global__ void straight(int passes, float y, long long *out) {
  float x[8] = {y, 2 * y, 3 * y, 4 * y, 5 * y, 6 * y, 7 * y, 8 * y};
  Stopwatch watch;
#pragma unroll 1
  for (int pass = 0; pass < passes; pass++)
#pragma unroll
    for (int step = 0; step < LENGTH; step++) Ffma::apply(x[step % 8], y);
  watch.stop(out);
  keep(x[0] + x[1] + x[2] + x[3] + x[4] + x[5] + x[6] + x[7], out);
}

template <int LENGTH> void code() {
  int passes = 262144 / LENGTH;
  report(launch_cycles([] { straight<LENGTH><<<cores, 32>>>(1, 1, clocks); }, 15), "code once", LENGTH);
  for (int warps : {1, 16})
    report(core_cycles([=] { straight<LENGTH><<<cores, 32 * warps>>>(passes, 1, clocks); }) / passes, "code loop", LENGTH, warps);
}

inline void pipes() {
#define PIPE(name) pipe<name>(#name)
  pipe<Ffma>("ffma"), PIPE(fmnmx), PIPE(shf), PIPE(prmt), PIPE(imad), PIPE(imad_hi), PIPE(imad_wide), PIPE(idp);
  PIPE(hfma2), PIPE(dfma), PIPE(mufu), PIPE(f2i), PIPE(i2fp), PIPE(i2f), PIPE(f2fp), PIPE(f2f_64), PIPE(popc);
  PIPE(shfl), PIPE(redux), PIPE(hmma), PIPE(hmma_f16), PIPE(imma), PIPE(i2f_byte), PIPE(widen_half);
  PIPE(viadd_shf), pipe<widen_half, imad>("widen_half+imad"), pipe<f2fp, shf>("f2fp+shf");
  pipe<idp, imad>("idp+imad"), pipe<imad_wide, Ffma>("imad_wide+ffma"), pipe<shfl, mufu>("shfl+mufu");
  PIPE(isetp_sel);
  pipe<Ffma, imad>("ffma+imad"), pipe<Ffma, shf>("ffma+shf"), pipe<imad, shf>("imad+shf");
  pipe<hfma2, imad>("hfma2+imad"), pipe<mufu, f2i>("mufu+f2i"), pipe<i2fp, shf>("i2fp+shf");
  code<8>(), code<64>(), code<512>(), code<2048>(), code<4096>(), code<8192>(), code<16384>();
}
