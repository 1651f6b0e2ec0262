// Times kernels, and prints each result as a line: a name, a tab and a number.
#pragma once
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

using u32 = unsigned;
using u64 = unsigned long long;

#define CHECK(call)                                                          \
  if (cudaError_t error = (call)) {                                          \
    fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(error)); \
    exit(1);                                                                 \
  }

constexpr size_t KIB = 1024, MIB = KIB * KIB, ARENA = 2048 * MIB;

inline int cores;
inline double hertz, empty_cycles;
inline char *arena;
inline long long *clocks;

template <class... Keys> void report(double value, std::string name, Keys... keys) {
  ((name += " " + std::to_string(keys)), ...);
  printf("%s\t%.5g\n", name.c_str(), value);
  fflush(stdout);
}

__device__ inline u32 scramble(u32 x) {
  x *= 0x9E3779B1u;
  x ^= x >> 15;
  return x * 0x85EBCA6Bu >> 4;
}

// Keeps a value alive at no cost in the timed code.
template <class T> __device__ void keep(T value, long long *out) {
  if (value == T(1234567)) out[1] = 1;
}

// Notes the cycles from its making until the whole workgroup has reached `stop`.
struct Stopwatch {
  long long start;
  __device__ Stopwatch() {
    __syncthreads();
    start = clock64();
  }
  __device__ void stop(long long *out) {
    __syncthreads();
    if (threadIdx.x == 0 && blockIdx.x == 0) out[0] = clock64() - start;
  }
};

// Returns the cycles that a kernel's stopwatch shows in a second, warm launch.
template <class Launch> double core_cycles(Launch launch) {
  long long cycles;
  launch();
  launch();
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(&cycles, clocks, sizeof cycles, cudaMemcpyDeviceToHost));
  return cycles;
}

__global__ void spin(long long cycles) {
  for (long long start = clock64(); clock64() - start < cycles;) {
  }
}

// Returns the median time between events around a launch. The queue is filled while the GPU spins.
template <class Launch> double seconds(Launch launch, int runs = 7) {
  std::vector<cudaEvent_t> events(2 * runs);
  for (auto &event : events) cudaEventCreate(&event);
  launch();
  spin<<<1, 1>>>(600000);
  launch();
  for (int run = 0; run < runs; run++) {
    cudaEventRecord(events[2 * run]);
    launch();
    cudaEventRecord(events[2 * run + 1]);
  }
  CHECK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize());
  std::vector<float> times(runs);
  for (int run = 0; run < runs; run++) cudaEventElapsedTime(&times[run], events[2 * run], events[2 * run + 1]);
  for (auto event : events) cudaEventDestroy(event);
  std::sort(times.begin(), times.end());
  return times[runs / 2] / 1e3;
}

// Returns the cycles that a launch takes beyond an empty one.
template <class Launch> double launch_cycles(Launch launch, int runs = 7) {
  return seconds(launch, runs) * hertz - empty_cycles;
}
