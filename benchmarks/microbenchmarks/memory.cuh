// The caches and memory: latency, size and bandwidth, and the cost of a request by its addresses.
#pragma once
#include "harness.cuh"
#include "pipes.cuh"

// Each line names the next of one cycle through them all, in a scattered order.
__global__ void link(u64 *data, u32 lines) {
  u32 line = blockIdx.x * blockDim.x + threadIdx.x;
  if (line < lines) data[16ull * line] = u64(data + 16ull * ((line * 1664525u + 1013904223u) & (lines - 1)));
}

__global__ void chase(u64 *start, int warm_steps, int steps, long long *out) {
  u64 at = u64(start);
  for (int step = 0; step < warm_steps; step++) asm volatile("ld.global.u64 %0, [%0];" : "+l"(at));
  Stopwatch watch;
#pragma unroll 16
  for (int step = 0; step < steps; step++) asm volatile("ld.global.u64 %0, [%0];" : "+l"(at));
  keep(at, out);
  watch.stop(out);
}

enum Kind { READ, WRITE, COPY };

// One thread for each element, which is `stride` elements after the last.
template <class T, Kind KIND> __global__ void stream(T *from, T *to, int stride, long long *out) {
  size_t at = (size_t(blockIdx.x) * blockDim.x + threadIdx.x) * stride;
  T value = KIND == WRITE ? T{threadIdx.x} : from[at];
  if (KIND != READ || value.x == 1234567) to[at] = value;
}

// The grid walks a power of two of bytes, again and again.
template <class T, Kind KIND, bool SCATTERED>
__global__ void walk(T *data, u32 mask, u32 stride, int passes, long long *out) {
  u32 at = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;
  Stopwatch watch;
#pragma unroll 8
  for (int pass = 0; pass < passes; pass++, at += gridDim.x * blockDim.x) {
    T *place = data + ((SCATTERED ? scramble(at) : at) * stride & mask);
    if (KIND == WRITE) __stcg(place, T{at});
    else {
      T value = __ldcg(place);
      for (int word = 0; word < sizeof(T) / 4; word++) sum ^= ((u32 *)&value)[word];
    }
  }
  keep(sum, out);
  watch.stop(out);
}

struct Word {
  u32 x;
};

template <Kind KIND> __global__ void stream_wide(uint4 *from, uint4 *to, long long *out) {
  size_t at = size_t(blockIdx.x) * blockDim.x * 4 + threadIdx.x;
  uint4 values[4];
  for (int part = 0; part < 4; part++) values[part] = KIND == WRITE ? uint4{scramble(at), scramble(~at), u32(at), ~u32(at)} : from[at + part * blockDim.x];
  u32 sum = 0;
  for (int part = 0; part < 4; part++)
    if (uint4 value = values[part]; KIND == READ) sum ^= value.x ^ value.y ^ value.z ^ value.w;
    else to[at + part * blockDim.x] = value;
  keep(sum, out);
}

enum Space { GLOBAL, SHARED };

template <Space SPACE, int BYTES> __device__ u32 load(u64 address) {
  u32 x, y = 0, z = 0, w = 0;
  if (SPACE == GLOBAL && BYTES == 4) asm volatile("ld.global.u32 %0, [%1];" : "=r"(x) : "l"(address));
  if (SPACE == GLOBAL && BYTES == 8) asm volatile("ld.global.v2.u32 {%0,%1}, [%2];" : "=r"(x), "=r"(y) : "l"(address));
  if (SPACE == GLOBAL && BYTES == 16)
    asm volatile("ld.global.v4.u32 {%0,%1,%2,%3}, [%4];" : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "l"(address));
  if (SPACE == SHARED && BYTES == 4) asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(x) : "r"(u32(address)));
  if (SPACE == SHARED && BYTES == 8)
    asm volatile("ld.volatile.shared.v2.u32 {%0,%1}, [%2];" : "=r"(x), "=r"(y) : "r"(u32(address)));
  if (SPACE == SHARED && BYTES == 16)
    asm volatile("ld.volatile.shared.v4.u32 {%0,%1,%2,%3}, [%4];" : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "r"(u32(address)));
  return x | y | z | w;
}

// Lanes read zeros `stride` bytes apart, or at random if it is negative. Each batch of loads waits for the last.
template <Space SPACE, int BYTES, int BATCH> __global__ void requests(char *data, int stride, long long *out) {
  __shared__ uint4 tile[2560];
  for (int at = threadIdx.x; at < 2560; at += blockDim.x) tile[at] = {};
  u64 address = SPACE == GLOBAL ? u64(data) : __cvta_generic_to_shared(tile);
  address += stride < 0 ? scramble(threadIdx.x + 1) % (16384 / BYTES) * BYTES : threadIdx.x % 32 * stride;
  Stopwatch watch;
#pragma unroll 4
  for (int pass = 0; pass < 2048; pass++) {
    u32 zero = 0;
    for (int part = 0; part < BATCH; part++) zero |= load<SPACE, BYTES>(address + 512 * part);
    address += zero;
  }
  keep(address, out);
  watch.stop(out);
}

template <Space SPACE, int BYTES> void request_costs(std::string name) {
  for (int stride : {-1, 0, 4, 8, 16, 32, 64, 128, 128 + BYTES, 256, 256 + BYTES, 512, 1024, 1024 + BYTES}) {
    if (stride > 0 && stride < BYTES) continue;
    double busy = core_cycles([=] { requests<SPACE, BYTES, 8><<<1, 1024>>>(arena, stride, clocks); });
    double alone = core_cycles([=] { requests<SPACE, BYTES, 1><<<1, 32>>>(arena, stride, clocks); });
    report(busy / 2048 / 8 / 32, "request " + name, BYTES, stride);
    report(alone / 2048, "request-latency " + name, BYTES, stride);
  }
}

// Each thread adds to its own array, at a place that is the same for a warp if `spread` is 0.
template <int WORDS> __global__ void private_array(u32 spread, u32 step, long long *out) {
  volatile u32 array[WORDS];
  u32 at = scramble(threadIdx.x) * spread;
#pragma unroll 8
  for (int pass = 0; pass < 1024; pass++, at += step) array[at % WORDS] = array[(at + 3) % WORDS] + 1;
  keep(array[at % WORDS], out);
}

__constant__ u32 table[1024];

__global__ void constants(u32 distinct, long long *out) {
  u32 at = threadIdx.x % distinct;
  Stopwatch watch;
#pragma unroll 16
  for (int pass = 0; pass < 1024; pass++) at += table[at];
  keep(at, out);
  watch.stop(out);
}

inline void latencies() {
  for (size_t bytes = 16 * KIB; bytes <= 512 * MIB; bytes *= 2) {
    u32 lines = bytes / 128;
    link<<<(lines + 255) / 256, 256>>>((u64 *)arena, lines);
    double sum = 0;
    for (int start = 0; start < 4; start++) {
      // All cores read the data first, as the run before would have.
      stream_wide<READ><<<bytes / 16384, 256>>>((uint4 *)arena, nullptr, clocks);
      chase<<<1, 1>>>((u64 *)arena + 16 * (lines / 4 * start + 1), bytes <= MIB ? lines : 0, 1024, clocks);
      long long cycles;
      CHECK(cudaMemcpy(&cycles, clocks, sizeof cycles, cudaMemcpyDeviceToHost));
      sum += cycles;
    }
    report(sum / 4096, "chase", bytes / KIB);
  }
  CHECK(cudaMemset(arena, 0, ARENA));
}

template <class T, Kind KIND, bool SCATTERED> void walked(std::string name, size_t bytes, u32 stride) {
  u32 mask = bytes / sizeof(T) - 1;
  int passes = bytes > 64 * MIB ? 32 : 128;
  auto on = [=](int groups) { walk<T, KIND, SCATTERED><<<groups, 1024>>>((T *)arena, mask, stride, passes, clocks); };
  report(launch_cycles([=] { on(2 * cores); }, 3) / passes / 64, "walk " + name, bytes / MIB, sizeof(T), stride);
  if (bytes < 64 * MIB) report(core_cycles([=] { on(1); }) / passes / 32, "lone-walk " + name, bytes / MIB, sizeof(T), stride);
}

// Zeros would move faster than real data.
__global__ void fill(u32 *data) {
  u32 at = blockIdx.x * blockDim.x + threadIdx.x;
  data[at] = scramble(at) ^ scramble(~at) << 16;
}

// Each warp sums a row of its own, a line at a time.
__global__ void rows(u32 *data, int length, long long *out) {
  u32 *row = data + size_t(blockIdx.x * blockDim.x + threadIdx.x) / 32 * length, sum = 0;
#pragma unroll 8
  for (int at = threadIdx.x % 32; at < length; at += 32) sum += row[at];
  keep(sum, out);
}

inline void bandwidths() {
  fill<<<ARENA / 1024, 256>>>((u32 *)arena);
  for (size_t mib : {8, 16, 32, 64, 128, 1024})
    for (int length : {1024, 4096})
      report(launch_cycles([=] { rows<<<mib * MIB / 32 / length, 256>>>((u32 *)arena, length, clocks); }), "rows", mib, length);
  auto from = (uint4 *)arena, to = (uint4 *)(arena + ARENA / 2);
  for (size_t mib : {1, 2, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 56, 64, 80, 96, 128, 256, 1024}) {
    report(launch_cycles([=] { stream_wide<READ><<<mib * 64, 256>>>(from, to, clocks); }), "stream read", mib);
    report(launch_cycles([=] { stream_wide<WRITE><<<mib * 64, 256>>>(from, to, clocks); }), "stream write", mib);
    report(launch_cycles([=] { stream_wide<COPY><<<mib * 32, 256>>>(from, to, clocks); }), "stream copy", mib);
  }
  // With one word for each thread, latency limits the rate. Local memory sets the occupancy.
  CHECK(cudaFuncSetAttribute(stream<Word, COPY>, cudaFuncAttributeMaxDynamicSharedMemorySize, 200 * KIB));
  for (size_t mib : {16, 256})
    for (int groups : {1, 2, 4, 8}) {
      size_t local = groups == 8 ? 0 : 200 * KIB / groups;
      auto launch = [=] { stream<Word, COPY><<<mib * 512, 256, local>>>((Word *)from, (Word *)to, 1, clocks); };
      report(launch_cycles(launch), "word copy", mib, groups);
    }
  for (size_t bytes : {16 * MIB, 1024 * MIB}) {
    walked<uint4, READ, false>("read", bytes, 1), walked<uint4, WRITE, false>("write", bytes, 1);
    walked<u32, READ, true>("gather", bytes, 1), walked<u32, WRITE, true>("scatter", bytes, 1);
    for (u32 stride : {1, 2, 8, 16, 32, 33, 1025})
      walked<u32, READ, false>("read", bytes, stride), walked<u32, WRITE, false>("write", bytes, stride);
  }
}

inline void memory() {
  latencies();
  request_costs<GLOBAL, 4>("global"), request_costs<GLOBAL, 8>("global"), request_costs<GLOBAL, 16>("global");
  request_costs<SHARED, 4>("shared"), request_costs<SHARED, 8>("shared"), request_costs<SHARED, 16>("shared");
  for (u32 spread : {0, 1}) {
    report(launch_cycles([=] { private_array<16><<<2 * cores, 1024>>>(spread, 1, clocks); }, 3) / 1024 / 64, "private", 16, spread);
    report(launch_cycles([=] { private_array<64><<<2 * cores, 1024>>>(spread, 1, clocks); }, 3) / 1024 / 64, "private", 64, spread);
  }
  for (u32 distinct : {1, 4, 32}) {
    report(core_cycles([=] { constants<<<1, 32>>>(distinct, clocks); }) / 1024, "constant-latency", distinct);
    report(core_cycles([=] { constants<<<1, 1024>>>(distinct, clocks); }) / 1024 / 32, "constant", distinct);
  }
  bandwidths();
}
