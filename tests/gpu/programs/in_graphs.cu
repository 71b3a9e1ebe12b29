// Usage: in_graphs fine|nan|built|allocating|fault. Graphs whose kernels are to be checked.
#include <string>

#include "check.cuh"

__global__ void ramp(float* values, int size) {
  if (threadIdx.x < size) values[threadIdx.x] = threadIdx.x;
}
__global__ void root(const float* in, float shift, float* out) {
  out[threadIdx.x] = sqrtf(in[threadIdx.x] + shift);
}
__global__ void add(float amount, float* total) { *total += amount; }
__global__ void twice(float* total) { *total *= 2; }
__global__ void spin(long long ns, float* out) { *out = ns; }

cudaStream_t stream = nullptr;
float* x = nullptr;
float* y = nullptr;

// The last kernel hides any NaN of the one before it.
cudaGraphExec_t captured(const std::string& how) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t exec = nullptr;
  float* scratch = nullptr;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  if (how == "allocating") CHECK(cudaMallocAsync(&scratch, 256, stream));
  ramp<<<1, 64, 0, stream>>>(x, 64);
  root<<<1, 64, 0, stream>>>(x, how == "nan" ? -2 : 0, y);
  if (how == "fault") spin<<<1, 1, 0, stream>>>(0, nullptr);
  CHECK(cudaMemcpyAsync(x, y + 9, sizeof *x, cudaMemcpyDeviceToDevice, stream));
  ramp<<<1, 64, 0, stream>>>(y, 64);
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&exec, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
  CHECK(cudaGraphDestroy(graph));
  return exec;
}

void say(void* text) { std::puts(static_cast<const char*>(text)); }

// Its nodes are made in the reverse of the order in which they run.
cudaGraphExec_t built() {
  cudaGraph_t graph = nullptr;
  cudaGraph_t clone = nullptr;
  cudaGraphExec_t exec = nullptr;
  cudaGraphNode_t nodes[4];
  float amount = 3;
  void* arguments[] = {&amount, &x};
  cudaHostNodeParams host{say, const_cast<char*>("before the change")};
  const cudaKernelNodeParams doubling{reinterpret_cast<void*>(twice), 1, 1, 0, arguments + 1};
  const cudaKernelNodeParams adding{reinterpret_cast<void*>(add), 1, 1, 0, arguments};
  cudaMemsetParams fill{x, 0, 0, 4, 1, 1};
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphAddHostNode(&nodes[3], graph, nullptr, 0, &host));
  CHECK(cudaGraphAddKernelNode(&nodes[2], graph, nullptr, 0, &doubling));
  CHECK(cudaGraphAddKernelNode(&nodes[1], graph, nullptr, 0, &adding));
  CHECK(cudaGraphAddMemsetNode(&nodes[0], graph, nullptr, 0, &fill));
  CHECK(cudaGraphAddDependencies(graph, nodes, nodes + 1, nullptr, 3));
  CHECK(cudaGraphClone(&clone, graph));
  CHECK(cudaGraphInstantiate(&exec, clone));
  CHECK(cudaGraphLaunch(exec, stream));
  CHECK(cudaGraphInstantiate(&exec, graph));
  host.userData = const_cast<char*>("after the change");
  fill.value = 0x3f800000;  // One, as a float.
  CHECK(cudaGraphExecHostNodeSetParams(exec, nodes[3], &host));
  CHECK(cudaGraphExecMemsetNodeSetParams(exec, nodes[0], &fill));
  return exec;
}

int main(int, char** argv) {
  const std::string how = argv[1];
  CHECK(cudaMalloc(&x, 64 * sizeof *x));
  CHECK(cudaMalloc(&y, 64 * sizeof *y));
  CHECK(cudaMemset(x, 0, 64 * sizeof *x));
  CHECK(cudaMemset(y, 0, 64 * sizeof *y));
  CHECK(cudaStreamCreate(&stream));
  cudaGraphExec_t exec = how == "built" ? built() : captured(how);
  if (how == "fault") twice<<<1, 1, 0, stream>>>(x);
  CHECK(cudaDeviceSynchronize());
  // Under check, a fault may be reported as early as this.
  for (int i = 0; i < 2; ++i) cudaGraphLaunch(exec, stream);
  float result = 0;
  if (cudaDeviceSynchronize() == cudaSuccess)
    CHECK(cudaMemcpy(&result, x, sizeof result, cudaMemcpyDeviceToHost));
  std::printf("%g\n", result);
  cudaGraphExecDestroy(exec);
}
