// A graph's launch is one call, so its kernels are read when it is instantiated, kept up to date,
// and recorded one by one at each launch.
#include "inject/cuda/kernels.h"
#include "inject/cuda/libraries.h"
#include "inject/values/inspection.h"

namespace gputap::inject::cuda {
namespace {

struct Node {
  CUgraphNode handle;  // Of the node or, within a child graph, of the top graph's node for that.
  bool enabled;
  const Kernel* kernel;
  wire::Launch launch;
  Array<char> arguments;
};

// CUDA forbids using one executable graph from two threads at once, so this needs no lock.
constinit HandleMap<Array<Node>> graphs;

void clear(Array<Node>& nodes) {
  for (Node& node : nodes) node.arguments.release();
  nodes.release();
}

template <typename Parameters>
void add_kernel(Array<Node>& nodes, CUgraphNode handle, const Parameters& p) {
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
  Node node{handle,
            true,
            kernel,
            {kernel->id, 0, kernel->symbol_digest, 0, call.grid, call.block, call.shared_bytes},
            {}};
  LocalArray<char> storage;
  const Blob block = argument_block(*kernel, call, storage);
  node.arguments.append(static_cast<const char*>(block.data), block.size());
  if (!nodes.append(node)) node.arguments.release();
}

void add_graph(Array<Node>& nodes, CUgraph graph, CUgraphNode outer) {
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

// An update keeps the graph's shape, its nodes' handles and whether each is enabled.
// With no handle it covers all the nodes.
template <typename Read>
void update(CUgraphExec exec, CUgraphNode handle, Read read) {
  Array<Node>* nodes = graphs.find(exec);
  if (nodes == nullptr) return;
  Array<Node> fresh;
  read(fresh);
  Node* next = fresh.begin();
  for (Node& node : *nodes) {
    if (next == fresh.end()) break;
    if (handle != nullptr && node.handle != handle) continue;
    node.kernel = next->kernel;
    node.launch = next->launch;
    std::swap(node.arguments, next++->arguments);
  }
  clear(fresh);
}

}  // namespace

void graph_instantiated(CUgraphExec exec, CUgraph graph) {
  if (Array<Node>* nodes = graphs.find_or_add(exec)) {
    clear(*nodes);
    add_graph(*nodes, graph, nullptr);
  }
}

void graph_updated(CUgraphExec exec, CUgraph graph) { node_changed(exec, nullptr, graph); }

void node_changed(CUgraphExec exec, CUgraphNode node,
                  const CUDA_KERNEL_NODE_PARAMS_v1* parameters) {
  update(exec, node, [&](Array<Node>& fresh) { add_kernel(fresh, node, *parameters); });
}

void node_changed(CUgraphExec exec, CUgraphNode node,
                  const CUDA_KERNEL_NODE_PARAMS_v2* parameters) {
  update(exec, node, [&](Array<Node>& fresh) { add_kernel(fresh, node, *parameters); });
}

void node_changed(CUgraphExec exec, CUgraphNode node, const CUgraphNodeParams* parameters) {
  if (parameters->type == CU_GRAPH_NODE_TYPE_KERNEL) {
    update(exec, node, [&](Array<Node>& fresh) { add_kernel(fresh, node, parameters->kernel); });
  } else if (parameters->type == CU_GRAPH_NODE_TYPE_GRAPH) {
    node_changed(exec, node, parameters->graph.graph);
  }
}

void node_changed(CUgraphExec exec, CUgraphNode node, CUgraph child) {
  update(exec, node, [&](Array<Node>& fresh) { add_graph(fresh, child, node); });
}

void node_enabled(CUgraphExec exec, CUgraphNode node, bool enabled) {
  const Array<Node>* nodes = graphs.find(exec);
  if (nodes == nullptr) return;
  for (Node& known : *nodes) {
    if (known.handle == node) known.enabled = enabled;
  }
}

void graph_destroyed(CUgraphExec exec) {
  if (Array<Node>* nodes = graphs.find(exec)) clear(*nodes);
}

void graph_launching(const Callback& call, CUgraphExec exec, CUstream stream) {
  const Array<Node>* nodes = graphs.find(exec);
  if (nodes == nullptr || command_on(call, stream) == 0) return;
  Word number = number_launches(
      std::count_if(nodes->begin(), nodes->end(), [](const Node& node) { return node.enabled; }));
  for (const Node& node : *nodes) {
    if (!node.enabled) continue;
    wire::Launch launch = node.launch;
    launch.number = number++;
    launch.queue = word(call.stream(stream));
    record_launch(launch, node.arguments.blob());
    skip_in_graph(node.kernel->plan, node.kernel->id, launch.number, command(call));
  }
}

}  // namespace gputap::inject::cuda
