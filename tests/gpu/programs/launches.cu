// Each kind of launch, argument and transfer.
#include <nvtx3/nvToolsExt.h>

#include <thread>

#include "check.cuh"

struct Bounds {
  float low;
  float high;
};

struct Table {
  int entries[1500];
};

__global__ void saxpy(int count, float alpha, const float* x, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] += alpha * x[i];
}

namespace filters {
template <typename Real>
__global__ void clamp(Bounds bounds, Real* values) {
  Real& value = values[threadIdx.x];
  value = min(max(value, bounds.low), bounds.high);
}
}  // namespace filters

__global__ void look_up(Table table, int index, float* out) { *out = table.entries[index]; }

int main() {
  constexpr int count = 4096;
  static float host[count];
  for (int i = 0; i < count; ++i) host[i] = i;
  float* x = nullptr;
  float* y = nullptr;
  CHECK(cudaMalloc(&x, sizeof host));
  CHECK(cudaMalloc(&y, sizeof host));
  CHECK(cudaMemcpy(x, host, sizeof host, cudaMemcpyHostToDevice));
  CHECK(cudaMemset(y, 0, sizeof host));
  cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreate(&stream));

  nvtxRangePushA("setup");
  saxpy<<<64, 64>>>(count, 2, x, y);  // first launch
  nvtxRangePop();
  filters::clamp<float><<<1, 32, 128, stream>>>({1, 9}, y + 32);

  int few = 64;
  float alpha = 0.5F;
  void* arguments[] = {&few, &alpha, &x, &y};
  CHECK(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(saxpy), 1, 64, arguments, 0, stream));
  cudaLaunchConfig_t config{dim3(2, 3), dim3(32), 0, stream};
  CHECK(cudaLaunchKernelEx(&config, saxpy, 0, 3.0F, x, y));
  static Table table;
  table.entries[1499] = 77;
  std::thread([&] { look_up<<<1, 1, 0, stream>>>(table, 1499, y); }).join();

  saxpy<<<1, 4096>>>(count, 1, x, y);
  std::printf("too many threads: %d\n", cudaGetLastError() != cudaSuccess);
  void* too_much = nullptr;
  std::printf("too much memory: %d\n", cudaMalloc(&too_much, size_t{1} << 50));

  CHECK(cudaMemcpy(host, y, sizeof host, cudaMemcpyDeviceToHost));
  std::printf("%g %g %g\n", host[0], host[40], host[100]);
  CHECK(cudaStreamDestroy(stream));
  CHECK(cudaFree(x));
}
