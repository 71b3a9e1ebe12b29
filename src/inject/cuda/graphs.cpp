// Reads the kernels of CUDA graphs for the mirror.
#include "inject/cuda/kernels.h"
#include "inject/cuda/libraries.h"
#include "inject/graphs/mirror.h"

namespace gputap::inject::cuda {
namespace {

template <typename Parameters>
void add_kernel(GraphKernels& nodes, CUgraphNode handle, const Parameters& p) {
  CUfunction function = p.func;
  if constexpr (requires { p.kern; }) {
    if (function == nullptr) function = reinterpret_cast<CUfunction>(p.kern);
  }
  const Kernel* kernel = kernel_for(function);
  if (kernel == nullptr) return;
  const KernelCall call{function,
                        {p.gridDimX, p.gridDimY, p.gridDimZ},
                        {p.blockDimX, p.blockDimY, p.blockDimZ},
                        p.sharedMemBytes,
                        nullptr,
                        p.kernelParams,
                        p.extra};
  GraphKernel node{
      handle,
      &kernel->plan,
      {kernel->id, 0, kernel->symbol_digest, 0, call.grid, call.block, call.shared_bytes}};
  LocalArray<char> storage;
  const BlobSource block = argument_block(*kernel, call, storage);
  node.arguments.append(static_cast<const char*>(block.data), block.size());
  nodes.add(node);
}

void add_graph(GraphKernels& nodes, CUgraph graph, CUgraphNode outer) {
  size_t count = 0;
  LocalArray<CUgraphNode> handles;
  if (DRIVER(cuGraphGetNodes)(graph, nullptr, &count) != CUDA_SUCCESS || count == 0 ||
      !handles.resize(count) ||
      DRIVER(cuGraphGetNodes)(graph, handles.begin(), &count) != CUDA_SUCCESS) {
    return;
  }
  for (CUgraphNode handle : handles) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    DRIVER(cuGraphNodeGetType)(handle, &type);
    CUDA_KERNEL_NODE_PARAMS parameters{};
    CUgraph child = nullptr;
    if (type == CU_GRAPH_NODE_TYPE_KERNEL &&
        DRIVER(cuGraphKernelNodeGetParams)(handle, &parameters) == CUDA_SUCCESS) {
      add_kernel(nodes, outer != nullptr ? outer : handle, parameters);
    } else if (type == CU_GRAPH_NODE_TYPE_GRAPH &&
               DRIVER(cuGraphChildGraphNodeGetGraph)(handle, &child) == CUDA_SUCCESS) {
      add_graph(nodes, child, outer != nullptr ? outer : handle);
    }
  }
}

template <typename Parameters>
void kernel_node_changed(CUgraphExec exec, CUgraphNode node, const Parameters& parameters) {
  GraphKernels kernels;
  add_kernel(kernels, node, parameters);
  update_graph(exec, node, kernels);
}

}  // namespace

void graph_instantiated(CUgraphExec exec, CUgraph graph) {
  GraphKernels kernels;
  add_graph(kernels, graph, nullptr);
  set_graph(exec, kernels);
}

void node_changed(CUgraphExec exec, CUgraphNode node,
                  const CUDA_KERNEL_NODE_PARAMS_v1* parameters) {
  kernel_node_changed(exec, node, *parameters);
}

void node_changed(CUgraphExec exec, CUgraphNode node,
                  const CUDA_KERNEL_NODE_PARAMS_v2* parameters) {
  kernel_node_changed(exec, node, *parameters);
}

void node_changed(CUgraphExec exec, CUgraphNode node, const CUgraphNodeParams* parameters) {
  if (parameters->type == CU_GRAPH_NODE_TYPE_KERNEL) {
    kernel_node_changed(exec, node, parameters->kernel);
  } else if (parameters->type == CU_GRAPH_NODE_TYPE_GRAPH) {
    node_changed(exec, node, parameters->graph.graph);
  }
}

void node_changed(CUgraphExec exec, CUgraphNode node, CUgraph graph) {
  GraphKernels kernels;
  add_graph(kernels, graph, node);
  update_graph(exec, node, kernels);
}

void graph_launching(const Callback& call, CUgraphExec exec, CUstream stream) {
  if (const Word id = command_on(call, stream))
    record_graph_launch(exec, word(call.stream(stream)), id);
}

}  // namespace gputap::inject::cuda
