// Measures what the cost model needs to know of an NVIDIA GPU. Times are in cycles of its cores.
#include "cooperation.cuh"
#include "memory.cuh"
#include "pipes.cuh"

int main() {
  cudaDeviceProp device;
  CHECK(cudaGetDeviceProperties(&device, 0));
  CHECK(cudaMalloc(&arena, ARENA));
  CHECK(cudaMalloc(&clocks, 64));
  CHECK(cudaMemset(arena, 0, ARENA));
  cores = device.multiProcessorCount;
  printf("%s\n", device.name);
  report(cores, "cores");
  // The first launches raise the clock.
  seconds([] { spin<<<cores, 32>>>(40000000); });
  hertz = 2e7 / seconds([] { spin<<<cores, 32>>>(20000000); }, 3);
  report(hertz, "hertz");
  seconds([] { empty<<<1, 32>>>(); }, 31);
  empty_cycles = launch_cycles([] { empty<<<1, 32>>>(); }, 31);
  report(empty_cycles, "empty");
  pipes();
  memory();
  cooperation();
}
