// A captured graph, which is launched, changed in each way, and nested in another.
#include "check.cuh"

__global__ void add(float amount, float* total) { *total += amount; }
__global__ void twice(float* total) { *total *= 2; }

cudaGraph_t capture(cudaStream_t stream, float first, float* total) {
  cudaGraph_t graph = nullptr;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  add<<<1, 1, 0, stream>>>(first, total);
  twice<<<1, 1, 0, stream>>>(total);
  add<<<1, 1, 0, stream>>>(first + 1, total);
  CHECK(cudaMemcpyAsync(total + 1, total, sizeof *total, cudaMemcpyDeviceToDevice, stream));
  CHECK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

int main() {
  float* total = nullptr;
  CHECK(cudaMalloc(&total, 2 * sizeof *total));
  CHECK(cudaMemset(total, 0, 2 * sizeof *total));
  cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreate(&stream));
  cudaGraph_t graph = capture(stream, 1, total);
  cudaGraphExec_t exec = nullptr;
  CHECK(cudaGraphInstantiate(&exec, graph));
  CHECK(cudaGraphLaunch(exec, stream));

  cudaGraphExecUpdateResultInfo update{};
  CHECK(cudaGraphExecUpdate(exec, capture(stream, 10, total), &update));
  CHECK(cudaGraphLaunch(exec, stream));

  cudaGraphNode_t nodes[4];
  size_t count = 4;
  CHECK(cudaGraphGetNodes(graph, nodes, &count));
  float amount = 100;
  void* arguments[] = {&amount, &total};
  const cudaKernelNodeParams changed{reinterpret_cast<void*>(add), 1, 1, 0, arguments};
  CHECK(cudaGraphExecKernelNodeSetParams(exec, nodes[0], &changed));
  CHECK(cudaGraphNodeSetEnabled(exec, nodes[1], 0));
  CHECK(cudaGraphLaunch(exec, stream));

  cudaGraph_t outer = nullptr;
  cudaGraphNode_t child = nullptr;
  CHECK(cudaGraphCreate(&outer, 0));
  CHECK(cudaGraphAddChildGraphNode(&child, outer, nullptr, 0, graph));
  CHECK(cudaGraphInstantiate(&exec, outer));
  CHECK(cudaGraphLaunch(exec, stream));

  float result = 0;
  CHECK(cudaMemcpy(&result, total + 1, sizeof result, cudaMemcpyDeviceToHost));
  std::printf("%g\n", result);
}
