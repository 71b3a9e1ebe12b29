// Prints the nanoseconds that one launch takes in a launch-bound loop: the best of several rounds.
#include <algorithm>
#include <chrono>
#include <cstdio>

__global__ void saxpy(int count, float alpha, const float* x, float* y) {
  if (threadIdx.x < count) y[threadIdx.x] += alpha * x[threadIdx.x];
}

int main() {
  constexpr int launches = 20000;
  float* x = nullptr;
  if (cudaMalloc(&x, 64 * sizeof *x) != cudaSuccess) return 1;
  double best = 1e18;
  for (int round = 0; round < 10; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < launches; ++i) saxpy<<<1, 32>>>(32, i, x, x + 32);
    cudaDeviceSynchronize();
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    best = std::min(best, time.count() / launches);
  }
  std::printf("ns %.0f\n", best);
}
