#include "inject/graphs/mirror.h"

#include "inject/core/own_work.h"
#include "inject/values/inspection.h"

namespace gputap::inject {
namespace {

struct Graph {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  Array<GraphKernel> kernels;
};

constinit HandleMap<Graph> graphs;

template <typename Use>
void with_kernels(Graph* graph, Use use) {
  if (graph == nullptr) return;
  const WaitingLock lock(graph->mutex);
  use(graph->kernels);
}

}  // namespace

GraphKernels::~GraphKernels() {
  for (GraphKernel& kernel : *this) kernel.arguments.release();
  release();
}

void GraphKernels::add(GraphKernel kernel) {
  if (!append(kernel)) kernel.arguments.release();
}

void set_graph(const void* graph, GraphKernels& kernels) {
  with_kernels(graphs.find_or_add(graph),
               [&](Array<GraphKernel>& known) { std::swap<Array<GraphKernel>>(known, kernels); });
}

void update_graph(const void* graph, const void* node, GraphKernels& kernels) {
  with_kernels(graphs.find(graph), [&](Array<GraphKernel>& known) {
    GraphKernel* next = kernels.begin();
    for (GraphKernel& old : known) {
      if (next == kernels.end() || (node != nullptr && old.node != node)) continue;
      next->node = old.node;
      next->enabled = old.enabled;
      std::swap(old, *next++);
    }
  });
}

void enable_graph_node(const void* graph, const void* node, bool enabled) {
  with_kernels(graphs.find(graph), [&](Array<GraphKernel>& known) {
    for (GraphKernel& kernel : known) {
      if (kernel.node == node) kernel.enabled = enabled;
    }
  });
}

void forget_graph(const void* graph) {
  GraphKernels none;
  set_graph(graph, none);
}

Word record_graph_launch(const void* graph, Word queue, Word command) {
  Word count = 0;
  with_kernels(graphs.find(graph), [&](Array<GraphKernel>& known) {
    const Word first = number_launches(std::ranges::count(known, true, &GraphKernel::enabled));
    for (const GraphKernel& kernel : known) {
      if (!kernel.enabled) continue;
      wire::LaunchRecord launch = kernel.launch;
      if (launch.part == 0) launch.part = count;
      launch.number = first + count++;
      launch.queue = queue;
      record_launch(launch, kernel.arguments.blob());
      if (kernel.plan != nullptr)
        skip_in_graph(*kernel.plan, launch.kernel, launch.number, command);
    }
  });
  return count;
}

}  // namespace gputap::inject
