// Two kernels whose cost lies on one known line each: a wait for memory, and arithmetic.
#include <cstring>

#include "check.cuh"

__device__ __forceinline__ unsigned follow(const unsigned* links, unsigned at) {
  return (links[at] * 2654435761U + at * 40503U + 1) >> 8;  // hot: memory
}

__global__ void chase(const unsigned* links, unsigned* out, int steps) {
  unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    at = follow(links, at);  // hot: caller
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = at;
}

__global__ void grind(float* out, int steps) {
  float value = threadIdx.x;
#pragma unroll 16
  for (int step = 0; step < steps; ++step) {
    value = value * value * 0.25f + 0.5f;  // hot: arithmetic
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

int main(int argc, char** argv) {
  const char* how = argc > 1 ? argv[1] : "";
  constexpr size_t link_bytes = sizeof(unsigned) << 24;
  constexpr int blocks = 512, threads = 256;
  unsigned *links = nullptr, *out = nullptr;
  CHECK(cudaMalloc(&links, link_bytes));
  CHECK(cudaMalloc(&out, blocks * threads * sizeof *out));
  CHECK(cudaMemset(links, 1, link_bytes));
  for (int round = 0; round < (std::strcmp(how, "brief") == 0 ? 1 : 20); ++round) {
    chase<<<blocks, threads>>>(links, out, 2000);
    grind<<<blocks, threads>>>(reinterpret_cast<float*>(out), 100000);
  }
  CHECK(cudaDeviceSynchronize());
  if (std::strcmp(how, "reset") == 0) CHECK(cudaDeviceReset());
  std::puts("done");
}
