// Usage: values fine|nan|spin. Kernels that reach memory in each way that a replay must restore.
#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <string>

#include "check.cuh"

constexpr int count = 1024;

struct Arrays {
  const float* in;
  float* out;
};

__constant__ float gain;
__device__ int launches;

__global__ void ramp(float* values, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) values[i] = i;
}

__global__ void amplify(Arrays arrays) {
  arrays.out[threadIdx.x] = gain * arrays.in[threadIdx.x];
  if (threadIdx.x == 0) ++launches;
}

__global__ void gather(float* const* rows, float* out) { out[threadIdx.x] = *rows[threadIdx.x]; }

__global__ void narrow(const float* in, __half* halves, __nv_bfloat16* brains) {
  halves[threadIdx.x] = __float2half(in[threadIdx.x]);
  brains[threadIdx.x] = __float2bfloat16(in[threadIdx.x]);
}

__global__ void reverse(float* values) {
  const auto grid = cooperative_groups::this_grid();
  const float value = values[grid.thread_rank()];
  grid.sync();
  values[grid.size() - 1 - grid.thread_rank()] = value;
}

__global__ void root(const float* in, float shift, float* out) {
  out[threadIdx.x] = sqrtf(in[threadIdx.x] + shift);
}

__global__ void wait_for(const volatile int* flag) {
  while (*flag == 0) {
  }
}

int main(int, char** argv) {
  const std::string how = argv[1];
  float* a = nullptr;
  float* b = nullptr;
  float** rows = nullptr;
  __half* halves = nullptr;
  CHECK(cudaMalloc(&a, count * sizeof *a));
  CHECK(cudaMallocAsync(&b, count * sizeof *b, nullptr));
  CHECK(cudaMalloc(&rows, 2 * sizeof *rows));
  CHECK(cudaMalloc(&halves, 128 * sizeof *halves));
  CHECK(cudaMemset(b, 0, count * sizeof *b));
  const float two = 2;
  CHECK(cudaMemcpyToSymbol(gain, &two, sizeof two));
  float* const row_list[] = {a + 5, b + 9};
  CHECK(cudaMemcpy(rows, row_list, sizeof row_list, cudaMemcpyHostToDevice));

  // A capture on another stream must come through unharmed.
  cudaStream_t captured = nullptr;
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaStreamCreateWithFlags(&captured, cudaStreamNonBlocking));
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  CHECK(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
  ramp<<<1, 1, 0, captured>>>(b, 1);
  ramp<<<4, 256, 0, stream>>>(a, count);
  CHECK(cudaStreamEndCapture(captured, &graph));
  CHECK(cudaDeviceSynchronize());

  amplify<<<1, 64>>>({a + 1, b});
  gather<<<1, 2>>>(rows, b + 512);
  narrow<<<1, 64>>>(a, halves, reinterpret_cast<__nv_bfloat16*>(halves + 64));
  void* arguments[] = {&a};
  CHECK(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(reverse), 4, 256, arguments));
  root<<<1, 1024>>>(a, how == "nan" ? -2.5F : 0, b);
  if (how == "spin") {
    int* flag = nullptr;
    CHECK(cudaMallocHost(&flag, sizeof *flag));
    *flag = 0;
    wait_for<<<1, 1>>>(flag);
    *flag = 1;
  }
  float first = 0;
  CHECK(cudaMemcpy(&first, b, sizeof first, cudaMemcpyDeviceToHost));
  std::printf("%g\n", first);
}
