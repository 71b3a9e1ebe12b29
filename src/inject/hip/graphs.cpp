#include "inject/hip/graphs.h"

#include "generated/hip/real.h"

namespace gputap::inject::hip {
namespace {

struct Graph {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  LaunchList list;
  size_t stale_bytes = 0;  // Arguments that have been replaced.
};

constinit HandleMap<Graph> graphs;

Launch* add_node(LaunchList& list, const hipKernelNodeParams& node) {
  return list.add({node.func, node.gridDim, node.blockDim, node.sharedMemBytes, nullptr,
                   node.kernelParams, node.extra});
}

void read_kernels(hipGraph_t graph, hipGraphNode_t parent, LaunchList& list) {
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
      if (Launch* launch = add_node(list, parameters)) launch->node = top;
    } else if (type == hipGraphNodeTypeGraph &&
               real::hipGraphChildGraphNodeGetGraph()(node, &child) == hipSuccess) {
      read_kernels(child, top, list);
    }
  }
}

LaunchList kernels_of(hipGraph_t graph) {
  const OwnCalls calls;
  LaunchList list;
  read_kernels(graph, nullptr, list);
  return list;
}

void compact(Graph& graph) {
  LaunchList list;
  for (const Launch& launch : graph.list.launches) list.add(launch, graph.list.arguments(launch));
  graph.list.release();
  graph.list = list;
  graph.stale_bytes = 0;
}

// Takes `updates`, which stand for the kernels of `node`, or for all. HIP allows no change of
// shape.
void update(hipGraphExec_t executable, hipGraphNode_t node, LaunchList updates) {
  if (Graph* graph = graphs.find(executable)) {
    const Lock lock(graph->mutex);
    Array<char>& bytes = graph->list.bytes;
    const Launch* next = updates.launches.begin();
    for (Launch& launch : graph->list.launches) {
      if (next == updates.launches.end()) break;
      if (node != nullptr && launch.node != node) continue;
      const Blob arguments = updates.arguments(*next);
      graph->stale_bytes += launch.arguments_size;
      launch = {next->function, nullptr,       next->record, bytes.size(), 0,
                launch.node,    launch.enabled};
      if (bytes.append(static_cast<const char*>(arguments.data), arguments.size()))
        launch.arguments_size = arguments.size();
      ++next;
    }
    if (graph->stale_bytes > bytes.size() / 2) compact(*graph);
  }
  updates.release();
}

}  // namespace

void add_graph_launches(hipGraphExec_t executable, hipStream_t stream, LaunchList& list) {
  Graph* graph = graphs.find(executable);
  if (graph == nullptr) return;
  const Lock lock(graph->mutex);
  for (const Launch& node : graph->list.launches) {
    Launch* launch = node.enabled ? list.add(node, graph->list.arguments(node)) : nullptr;
    if (launch != nullptr) launch->stream = stream;
  }
}

void graph_instantiated(hipGraphExec_t executable, hipGraph_t graph) {
  Graph* kept = graphs.find_or_add(executable);
  if (kept == nullptr) return;
  const LaunchList list = kernels_of(graph);
  const Lock lock(kept->mutex);
  kept->list.release();
  kept->list = list;
}

void graph_updated(hipGraphExec_t executable, hipGraph_t graph) {
  update(executable, nullptr, kernels_of(graph));
}

void kernel_node_changed(hipGraphExec_t executable, hipGraphNode_t node,
                         const hipKernelNodeParams& parameters) {
  LaunchList list;
  add_node(list, parameters);
  update(executable, node, list);
}

void child_graph_changed(hipGraphExec_t executable, hipGraphNode_t node, hipGraph_t child) {
  update(executable, node, kernels_of(child));
}

void node_enabled(hipGraphExec_t executable, hipGraphNode_t node, bool enabled) {
  Graph* graph = graphs.find(executable);
  if (graph == nullptr) return;
  const Lock lock(graph->mutex);
  for (Launch& launch : graph->list.launches) {
    if (launch.node == node) launch.enabled = enabled;
  }
}

void graph_destroying(hipGraphExec_t executable) {
  Graph* graph = graphs.find(executable);
  if (graph == nullptr) return;
  const Lock lock(graph->mutex);
  graph->list.release();
}

}  // namespace gputap::inject::hip
