// Our copy of the kernels in each executable graph. A graph's launch is one call, so its kernels
// are read when it is built or changed, and recorded one by one at each launch.
#pragma once

#include "inject/values/plan.h"

namespace gputap::inject {

struct GraphKernel {
  const void* node;  // For a kernel in a child graph, the child's node in the top graph.
  std::atomic<const KernelPlan*>* plan;  // Null if the kernel is unknown.
  wire::LaunchRecord launch;  // With a `part` of zero, the kernel's position in the launch is used.
  Array<char> arguments{};
  bool enabled = true;
};

// Kernels that were just read from the driver, in the graph's order.
class GraphKernels : public Array<GraphKernel> {
 public:
  GraphKernels() = default;
  GraphKernels(const GraphKernels&) = delete;
  ~GraphKernels();

  // Takes ownership of the arguments.
  void add(GraphKernel kernel);
};

// All of these are thread-safe.

void set_graph(const void* graph, GraphKernels& kernels);
// Replaces the kernels of `node`, or of all nodes if it is null. No API lets an update change the
// graph's shape or which nodes are enabled.
void update_graph(const void* graph, const void* node, GraphKernels& kernels);
void enable_graph_node(const void* graph, const void* node, bool enabled);
void forget_graph(const void* graph);

// Records a launch for each enabled kernel, and returns how many there are.
Word record_graph_launch(const void* graph, Word queue, Word command);

}  // namespace gputap::inject
