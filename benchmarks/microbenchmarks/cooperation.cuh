// Atomics, barriers and fences, and the rate at which workgroups start.
#pragma once
#include "harness.cuh"

// Threads count through `mask + 1` elements that are `stride` apart. Only `lanes` of each warp take part.
template <class T, bool SCATTERED> __global__ void add(T *data, u32 mask, u32 stride, u32 lanes, int passes) {
  u32 at = blockIdx.x * blockDim.x + threadIdx.x;
  if (threadIdx.x % 32 < lanes)
    for (int pass = 0; pass < passes; pass++, at += gridDim.x * blockDim.x)
      atomicAdd(data + ((SCATTERED ? scramble(at) : at) & mask) * stride, T(at));
}

template <class T, bool SCATTERED> void global_atomic(std::string name, u32 elements, u32 stride, u32 lanes) {
  int passes = elements > 4096 ? 32 : 4;
  auto launch = [=] { add<T, SCATTERED><<<2 * cores, 1024>>>((T *)arena, elements - 1, stride, lanes, passes); };
  report(launch_cycles(launch, 3) / passes / (64 * cores), "atomic " + name, elements, stride, lanes);
}

__global__ void add_in_turn(u32 *data, long long *out) {
  u32 at = threadIdx.x;
  Stopwatch watch;
  for (int pass = 0; pass < 256; pass++) at = atomicAdd(data + (at + 1024 * pass), at) >> 31;
  keep(at, out);
  watch.stop(out);
}

enum Update { INCREMENT, ADD, RETURNING };

template <Update UPDATE> __global__ void add_shared(u32 distinct, u32 stride, u32 zero, long long *out) {
  __shared__ u32 bins[1024];
  bins[threadIdx.x] = 0;
  u32 at = threadIdx.x % distinct * stride;
  Stopwatch watch;
#pragma unroll 16
  for (int pass = 0; pass < 1024; pass++)
    if (UPDATE == RETURNING) at += atomicAdd(bins + at, zero);
    else atomicAdd(bins + at, UPDATE == INCREMENT ? 1 : zero);
  watch.stop(out);
  keep(at + bins[0], out);
}

__global__ void barriers(long long *out) {
  Stopwatch watch;
#pragma unroll 16
  for (int pass = 0; pass < 4096; pass++) __syncthreads();
  watch.stop(out);
}

// One round of a reduction: a load, an addition, a store and a barrier.
__global__ void exchanges(long long *out) {
  __shared__ volatile float values[1024];
  Stopwatch watch;
#pragma unroll 16
  for (int pass = 0; pass < 1024; pass++) {
    values[threadIdx.x] = values[threadIdx.x ^ 1] + 1;
    __syncthreads();
  }
  watch.stop(out);
}

enum Scope { NO_FENCE, GROUP, DEVICE, DEVICE_RELEASE, SYSTEM };

template <Scope SCOPE> __global__ void fences(u32 *data, bool stores, long long *out) {
#pragma unroll 4
  for (int pass = 0; pass < 64; pass++) {
    if (stores) asm volatile("st.global.u32 [%0], %1;" ::"l"(data + blockIdx.x * blockDim.x + threadIdx.x), "r"(pass) : "memory");
    if (SCOPE == GROUP) __threadfence_block();
    if (SCOPE == DEVICE) __threadfence();
    if (SCOPE == DEVICE_RELEASE) asm volatile("fence.acq_rel.gpu;" ::: "memory");
    if (SCOPE == SYSTEM) __threadfence_system();
  }
}

template <Scope SCOPE> void fence(std::string name) {
  for (int stores : {0, 1})
    for (int warps : {1, 8, 64}) {
      auto launch = [=] { fences<SCOPE><<<cores * ((warps + 31) / 32), 32 * std::min(warps, 32)>>>((u32 *)arena, stores, clocks); };
      report(launch_cycles(launch, 3) / 64, "fence " + name, stores, warps);
    }
}

__global__ void empty() {}

inline void cooperation() {
  for (u32 lanes : {1, 32}) {
    global_atomic<u32, false>("u32", 1, 1, lanes), global_atomic<float, false>("f32", 1, 1, lanes);
  }
  for (u32 elements : {8, 32, 256, 4096, 1 << 20}) {
    global_atomic<u32, false>("u32", elements, 1, 32), global_atomic<float, false>("f32", elements, 1, 32);
    global_atomic<u32, true>("scattered", elements, 1, 32);
  }
  for (u32 stride : {8, 32, 256}) global_atomic<u32, false>("u32", 32, stride, 32);
  CHECK(cudaMemset(arena, 0, 16 * MIB));
  report(core_cycles([] { add_in_turn<<<1, 1>>>((u32 *)arena, clocks); }) / 256, "atomic-latency");
  for (auto [distinct, stride] : {std::pair{1, 1}, {4, 1}, {32, 1}, {32, 32}}) {
    auto with = [=, distinct = distinct, stride = stride](auto kernel, int threads) {
      return core_cycles([=] { kernel<<<1, threads>>>(distinct, stride, 0, clocks); }) / 1024 / (threads / 32);
    };
    report(with(add_shared<INCREMENT>, 1024), "shared-increment", distinct, stride);
    report(with(add_shared<ADD>, 1024), "shared-atomic", distinct, stride);
    report(with(add_shared<RETURNING>, 32), "shared-atomic-latency", distinct, stride);
  }
  for (int warps : {1, 2, 4, 8, 16, 32}) {
    int groups = std::min(64 / warps, 32);
    report(core_cycles([=] { barriers<<<1, 32 * warps>>>(clocks); }) / 4096, "barrier", warps);
    report(launch_cycles([=] { barriers<<<cores * groups, 32 * warps>>>(clocks); }, 3) / 4096 / groups, "barriers", warps);
    report(core_cycles([=] { exchanges<<<1, 32 * warps>>>(clocks); }) / 1024, "exchange", warps);
    report(launch_cycles([=] { exchanges<<<cores * groups, 32 * warps>>>(clocks); }, 3) / 1024 / groups, "exchanges", warps);
    report(launch_cycles([=] { empty<<<cores * 512, 32 * warps>>>(); }) / 512, "start", warps);
    report(launch_cycles([=] { empty<<<cores * groups, 32 * warps>>>(); }, 15), "first-wave", warps);
  }
  // A core holds only one of these workgroups, so each must end before the next starts.
  CHECK(cudaFuncSetAttribute(spin, cudaFuncAttributeMaxDynamicSharedMemorySize, 200 * KIB));
  for (int warps : {1, 8, 32})
    report(launch_cycles([=] { spin<<<cores * 128, 32 * warps, 200 * KIB>>>(0); }) / 128, "turnover", warps);
  fence<NO_FENCE>("none"), fence<GROUP>("group"), fence<DEVICE>("device");
  fence<DEVICE_RELEASE>("release"), fence<SYSTEM>("system");
}
