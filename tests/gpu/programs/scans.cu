// Usage: scans large MEGABYTES [nan] | collective | devices | graphs | chain | branches.
#include <chrono>
#include <string>
#include <thread>

#include "check.cuh"

__global__ void mark(float* values, size_t at, float value) { values[at] = value; }

// flags[1] says that it has begun.
__device__ void await_host(volatile int* flags) {
  flags[1] = 1;
  __threadfence_system();
  while (flags[0] == 0) {
  }
}
__global__ void hold(volatile int* flags) { await_host(flags); }
// Like NCCL's, it cannot end before its launch has returned.
__global__ void ncclDevKernel_AllReduce(volatile int* flags) { await_host(flags); }

float* zeros(size_t bytes) {
  float* values = nullptr;
  CHECK(cudaMalloc(&values, bytes));
  CHECK(cudaMemset(values, 0, bytes));
  return values;
}

int main(int argc, char** argv) {
  const std::string how = argv[1];
  volatile int* flags = nullptr;
  CHECK(cudaMallocHost((void**)&flags, 2 * sizeof *flags));
  flags[0] = flags[1] = 0;
  if (how == "large") {
    const size_t count = std::stoul(argv[2]) * 250'000;
    float* values = zeros(count * sizeof(float));
    mark<<<1, 1>>>(values, 1, -2);
    mark<<<1, 1>>>(values, count - 1, argc > 3 ? NAN : 3);
  } else if (how == "collective") {
    float* values = zeros(1 << 20);
    ncclDevKernel_AllReduce<<<1, 1>>>(flags);
    flags[0] = 1;
    mark<<<1, 1>>>(values, 1, 2);
  } else if (how == "graphs") {
    // One thread launches a graph on each device, and the collectives end only after both.
    cudaStream_t streams[2];
    cudaGraphExec_t graphs[2];
    for (int device = 0; device < 2; ++device) {
      CHECK(cudaSetDevice(device));
      float* values = zeros(1 << 20);
      cudaGraph_t graph = nullptr;
      CHECK(cudaStreamCreate(&streams[device]));
      CHECK(cudaStreamBeginCapture(streams[device], cudaStreamCaptureModeGlobal));
      mark<<<1, 1, 0, streams[device]>>>(values, 1, 2);
      ncclDevKernel_AllReduce<<<1, 1, 0, streams[device]>>>(flags);
      mark<<<1, 1, 0, streams[device]>>>(values, 2, 3);
      CHECK(cudaStreamEndCapture(streams[device], &graph));
      CHECK(cudaGraphInstantiate(&graphs[device], graph));
    }
    const auto start = std::chrono::steady_clock::now();
    for (int device = 0; device < 2; ++device) {
      CHECK(cudaSetDevice(device));
      CHECK(cudaGraphLaunch(graphs[device], streams[device]));
    }
    flags[0] = 1;
    if (std::chrono::steady_clock::now() - start > std::chrono::seconds(10)) std::puts("held up");
  } else if (how == "chain" || how == "branches") {
    // A collective, a kernel behind it, and a second collective behind that or beside both.
    float* values = zeros(1 << 20);
    size_t at = 1;
    float value = 2;
    void* arguments[] = {&values, &at, &value, &flags};
    const cudaKernelNodeParams marking{reinterpret_cast<void*>(mark), 1, 1, 0, arguments};
    const cudaKernelNodeParams reducing{reinterpret_cast<void*>(ncclDevKernel_AllReduce), 1, 1, 0,
                                        arguments + 3};
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t exec = nullptr;
    cudaGraphNode_t nodes[3];
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphAddKernelNode(&nodes[0], graph, nullptr, 0, &reducing));
    CHECK(cudaGraphAddKernelNode(&nodes[1], graph, &nodes[0], 1, &marking));
    CHECK(cudaGraphAddKernelNode(&nodes[2], graph, &nodes[1], how == "chain" ? 1 : 0, &reducing));
    CHECK(cudaGraphInstantiate(&exec, graph));
    flags[0] = 1;
    CHECK(cudaGraphLaunch(exec, nullptr));
  } else {
    CHECK(cudaSetDevice(1));
    CHECK(cudaSetDevice(0));
    // The first device's kernel ends only once the second's has been launched.
    std::thread second([flags] {
      CHECK(cudaSetDevice(1));
      float* values = zeros(1 << 20);
      while (flags[1] == 0) std::this_thread::yield();
      mark<<<1, 1>>>(values, 1, 2);
      flags[0] = 1;
    });
    hold<<<1, 1>>>(flags);
    second.join();
  }
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaGetLastError());
}
