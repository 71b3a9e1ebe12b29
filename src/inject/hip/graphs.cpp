#include "inject/hip/graphs.h"

#include "generated/hip/real.h"
#include "inject/hip/kernels.h"
#include "inject/hip/packed_launch.h"

namespace gputap::inject::hip {
namespace {

void add_node(GraphKernels& kernels, hipGraphNode_t node, const hipKernelNodeParams& p) {
  const PackedLaunch launch =
      pack({p.func, p.gridDim, p.blockDim, p.sharedMemBytes, nullptr, p.kernelParams, p.extra});
  kernels.add({node, plan_of(p.func), launch.record, launch.arguments});
}

void read_kernels(hipGraph_t graph, hipGraphNode_t parent, GraphKernels& kernels) {
  size_t count = 0;
  LocalArray<hipGraphNode_t> nodes;
  if (real::hipGraphGetNodes()(graph, nullptr, &count) != hipSuccess || count == 0 ||
      !nodes.resize(count) ||
      real::hipGraphGetNodes()(graph, nodes.begin(), &count) != hipSuccess) {
    return;
  }
  for (hipGraphNode_t node : nodes) {
    hipGraphNodeType type = hipGraphNodeTypeEmpty;
    (void)real::hipGraphNodeGetType()(node, &type);
    hipGraphNode_t top = parent != nullptr ? parent : node;
    hipKernelNodeParams parameters{};
    hipGraph_t child = nullptr;
    if (type == hipGraphNodeTypeKernel &&
        real::hipGraphKernelNodeGetParams()(node, &parameters) == hipSuccess) {
      add_node(kernels, top, parameters);
    } else if (type == hipGraphNodeTypeGraph &&
               real::hipGraphChildGraphNodeGetGraph()(node, &child) == hipSuccess) {
      read_kernels(child, top, kernels);
    }
  }
}

}  // namespace

void graph_instantiated(hipGraphExec_t executable, hipGraph_t graph) {
  const OwnCalls calls;
  GraphKernels kernels;
  read_kernels(graph, nullptr, kernels);
  set_graph(executable, kernels);
}

void graph_changed(hipGraphExec_t executable, hipGraphNode_t node, hipGraph_t graph) {
  const OwnCalls calls;
  GraphKernels kernels;
  read_kernels(graph, node, kernels);
  update_graph(executable, node, kernels);
}

void kernel_node_changed(hipGraphExec_t executable, hipGraphNode_t node,
                         const hipKernelNodeParams& parameters) {
  GraphKernels kernels;
  add_node(kernels, node, parameters);
  update_graph(executable, node, kernels);
}

}  // namespace gputap::inject::hip
