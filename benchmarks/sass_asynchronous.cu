// The bulk copies, memory barriers, clusters and warpgroup products of sm_90 and later.
#include <cstdint>

struct alignas(64) Map { char bytes[128]; };
#define MAP const __grid_constant__ Map map
#define KERNEL extern "C" __global__ void
#define PTX(text, ...) asm volatile(text ::__VA_ARGS__ : "memory")

__shared__ alignas(128) float tile[2048];
__shared__ uint64_t barriers[4];

__device__ uint32_t shared(const void *pointer) { return __cvta_generic_to_shared(pointer); }

__device__ void wait(uint32_t barrier, int phase) {
  PTX("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }", "r"(barrier), "r"(phase));
}

KERNEL barrier_kinds(uint64_t *out, int n) {
  uint32_t one = shared(barriers), own = shared(barriers + threadIdx.x % 4), count, done;
  uint64_t state, other;
  PTX("mbarrier.init.shared.b64 [%0], %1;", "r"(one), "r"(n));
  PTX("mbarrier.init.shared.b64 [%0], 32;", "r"(own));
  PTX("fence.mbarrier_init.release.cluster; fence.proxy.async;");
  PTX("mbarrier.expect_tx.shared.b64 [%0], %1;", "r"(own), "r"(n));
  PTX("mbarrier.complete_tx.shared.b64 [%0], %1;", "r"(one), "r"(n));
  asm volatile("mbarrier.arrive.shared.b64 %0, [%1];" : "=l"(state) : "r"(own));
  asm volatile("mbarrier.arrive.noComplete.shared.b64 %0, [%1], %2;" : "=l"(other) : "r"(one), "r"(n));
  asm volatile("mbarrier.pending_count.b64 %0, %1;" : "=r"(count) : "l"(other));
  asm volatile("mbarrier.arrive_drop.expect_tx.shared.b64 %0, [%1], %2;" : "=l"(other) : "r"(own), "r"(n));
  PTX("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];", "r"(n));
  asm volatile("{ .reg .pred p; mbarrier.test_wait.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
               : "=r"(done) : "r"(own), "l"(state));
  PTX("{ .reg .pred p; again: mbarrier.try_wait.shared.b64 p, [%0], %1, 1000; @!p bra again; }", "r"(own), "l"(other));
  wait(one, n & 1);
  PTX("cp.async.ca.shared.global [%0], [%1], 8; cp.async.mbarrier.arrive.shared.b64 [%0];", "r"(own), "l"(out));
  PTX("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];", "r"(one));
  PTX("mbarrier.inval.shared.b64 [%0];", "r"(own));
  PTX("mbarrier.inval.shared.b64 [%0];", "r"(one));
  out[threadIdx.x] = state + other + count + done;
}

KERNEL bulk_copies(float *global, uint64_t policy, int size, short mask) {
  uint32_t to = shared(tile), barrier = shared(barriers);
#define LOAD "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
  PTX(LOAD " [%0], [%1], %2, [%3];", "r"(to), "l"(global), "r"(size), "r"(barrier));
  PTX(LOAD ".L2::cache_hint [%0], [%1], 256, [%2], %3;", "r"(to), "l"(global), "r"(barrier), "l"(policy));
  PTX(LOAD ".multicast::cluster [%0], [%1], 256, [%2], %3;", "r"(to), "l"(global), "r"(barrier), "h"(mask));
  PTX("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], 64, [%2];",
      "r"(size), "r"(to), "r"(barrier));
  PTX("cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes.add.u32 [%0], [%1], 64, [%2];",
      "r"(size), "r"(to), "r"(barrier));
  wait(barrier, 0);
  PTX("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;", "l"(global), "r"(to), "r"(size));
  PTX("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%0], [%1], 64;", "l"(global), "r"(to));
  PTX("cp.async.bulk.prefetch.L2.global [%0], %1;", "l"(global), "r"(size));
  PTX("cp.async.bulk.prefetch.L2.global.L2::cache_hint [%0], 64, %1;", "l"(global), "l"(policy));
  PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 1; cp.async.bulk.wait_group 0;");
}

#define OPERANDS "r"(shared(tile)), "l"(&map), "r"(shared(barriers)), "r"(x), "r"(y), "h"(mask), "l"(policy)
#define TENSOR_LOAD(shape) "cp.async.bulk.tensor." shape ".shared::cluster.global.mbarrier::complete_tx::bytes"
#define TILES(shape, at)                                                                            \
  PTX(TENSOR_LOAD(shape) " [%0], [%1, " at "], [%2];", OPERANDS);                                   \
  PTX(TENSOR_LOAD(shape) ".multicast::cluster.L2::cache_hint [%0], [%1, " at "], [%2], %5, %6;", OPERANDS); \
  PTX("cp.async.bulk.tensor." shape ".global.shared::cta.bulk_group [%1, " at "], [%0];", OPERANDS);        \
  PTX("cp.reduce.async.bulk.tensor." shape ".global.shared::cta.add.bulk_group [%1, " at "], [%0];", OPERANDS); \
  PTX("cp.async.bulk.prefetch.tensor." shape ".L2.global [%1, " at "];", OPERANDS)
#define COLUMNS(shape, at, offsets)                                                                 \
  PTX(TENSOR_LOAD(shape) ".im2col [%0], [%1, " at "], [%2], " offsets ";", OPERANDS);               \
  PTX(TENSOR_LOAD(shape) ".im2col.multicast::cluster [%0], [%1, " at "], [%2], " offsets ", %5;", OPERANDS); \
  PTX("cp.async.bulk.tensor." shape ".global.shared::cta.im2col_no_offs.bulk_group [%1, " at "], [%0];", OPERANDS); \
  PTX("cp.async.bulk.prefetch.tensor." shape ".L2.global.im2col [%1, " at "], " offsets ";", OPERANDS)

KERNEL tensor_copies(MAP, Map *edited, uint64_t policy, int x, int y, short mask) {
  PTX("prefetch.tensormap [%0];", "l"(&map));
  PTX("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;", "l"(edited));
  TILES("1d", "{%3}");
  TILES("2d", "{%3, %4}");
  TILES("3d", "{%3, %4, %3}");
  TILES("4d", "{%3, %4, %3, %4}");
  TILES("5d", "{%3, %4, %3, %4, %3}");
  COLUMNS("3d", "{%3, %4, %3}", "{%5}");
  COLUMNS("5d", "{%3, %4, %3, %4, %3}", "{%5, %5, %5}");
  PTX("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;",
      "l"(edited), "r"(shared(tile)));
}

KERNEL __cluster_dims__(2, 1, 1) clusters(float *out, int rank) {
  uint32_t remote, barrier, elected;
  asm volatile("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(remote) : "r"(shared(tile + threadIdx.x)), "r"(rank));
  asm volatile("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(barrier) : "r"(shared(barriers)), "r"(rank));
  PTX("barrier.cluster.arrive; barrier.cluster.wait; griddepcontrol.wait;");
  PTX("st.async.shared::cluster.mbarrier::complete_tx::bytes.v2.u32 [%0], {%2, %2}, [%1];",
      "r"(remote), "r"(barrier), "r"(rank));
  PTX("red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [%0], %2, [%1];",
      "r"(remote), "r"(barrier), "r"(rank));
  asm volatile("{ .reg .pred p; elect.sync %0|p, -1; }" : "=r"(elected));
  PTX("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1, %2};", "r"(remote), "r"(elected), "r"(rank));
  PTX("griddepcontrol.launch_dependents;");
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
KERNEL __launch_bounds__(128, 1) warpgroup_products(float4 *out, uint4 *in, uint64_t a, uint64_t b, int n) {
  float4 sum = out[threadIdx.x];
  uint4 own = in[threadIdx.x], whole = in[threadIdx.x + 128];
#define SUM "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
#define PRODUCT "wgmma.mma_async.sync.aligned."
  PTX("setmaxnreg.inc.sync.aligned.u32 232;");
  for (int k = 0; k < n; k++) {
    PTX("wgmma.fence.sync.aligned;");
    asm volatile(PRODUCT "m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 1;" : SUM : "l"(a + k), "l"(b));
    asm volatile(PRODUCT "m64n8k32.f32.e4m3.e4m3 {%0, %1, %2, %3}, %4, %5, 1, 1, 1;" : SUM : "l"(a), "l"(b + k));
    asm volatile(PRODUCT "m64n8k8.f32.tf32.tf32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, %8, 1, 1, 1;"
                 : SUM : "r"(own.x), "r"(own.y), "r"(own.z), "r"(own.w), "l"(b));
    asm volatile("{ .reg .pred p; setp.ne.s32 p, %6, 0; " PRODUCT "m64n8k32.s32.s8.s8 {%0, %1, %2, %3}, %4, %5, p; }"
                 : "+r"(whole.x), "+r"(whole.y), "+r"(whole.z), "+r"(whole.w) : "l"(a), "l"(b), "r"(k));
    PTX("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
  }
  PTX("setmaxnreg.dec.sync.aligned.u32 40;");
  out[threadIdx.x] = sum;
  in[threadIdx.x] = whole;
}
#endif
