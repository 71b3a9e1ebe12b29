// Our copy of each executable graph. A graph's launch is one call, so its nodes are read when it is
// built or changed, and its kernels are recorded one by one at each launch. Where they are to be
// inspected, the nodes are launched one by one too, in place of the graph.
#pragma once

#include "inject/graphs/api.h"

namespace gputap::inject {

// All of these are thread-safe. Each change follows a call that the driver has accepted.

void graph_instantiated(const GraphApi& api, const void* executable, void* graph);
// `graph` is the child at `node` or, with a null node, the whole graph.
void graph_changed(const GraphApi& api, const void* executable, const void* node, void* graph);
// Takes what `kernel` owns.
void kernel_changed(const void* executable, const void* node, GraphKernel& kernel);
void enable_graph_node(const void* executable, const void* node, bool enabled);
void forget_graph(const void* executable);

// Makes the same change to our copy of the node: `change(executable, node)` says if it succeeded.
using NodeChange = bool (*)(const void* change, void* executable, void* node);
void change_node(const void* executable, const void* node, NodeChange apply, const void* change);
template <typename Change>
void change_node(const void* executable, const void* node, const Change& change) {
  const NodeChange apply = [](const void* given, void* own_executable, void* own_node) {
    return (*static_cast<const Change*>(given))(own_executable, own_node);
  };
  change_node(executable, node, apply, &change);
}

// For when our copies may no longer do what the program's graphs do.
void keep_graphs_whole();

// One launch of a graph by the program.
class GraphLaunch {
 public:
  enum class Outcome {
    left_to_program,
    launched,
    failed,  // Part of the way.
  };

  // Records a launch for each enabled kernel.
  void record(const void* executable, Word queue, Word command);
  Word kernel_count() const { return count_; }
  // While values are inspected, these go before and after the program's call.
  Outcome run(GraphStream& stream) const;
  void end(GraphStream& stream) const;

 private:
  const void* executable_ = nullptr;
  Word command_ = 0;
  Word first_ = 0;
  Word count_ = 0;
};

}  // namespace gputap::inject
