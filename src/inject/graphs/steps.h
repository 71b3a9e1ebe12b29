// A graph as a list of steps, with its children's nodes in their places. While values are inspected
// each step can become a graph of its own, so that its buffers can be read before and after it.
#pragma once

#include <span>

#include "inject/graphs/api.h"

namespace gputap::inject {

struct Step {
  const void* node;  // As the program knows it.
  const void* top;   // The same or, within a child graph, the child's node in the top graph.
  Word place;        // A digest of its position and its dependencies.
  bool is_kernel;
  bool enabled = true;
  GraphKernel kernel{};
  // Our copy of the node, and the graph that it lies in.
  void* copy = nullptr;
  void* source = nullptr;
  void* executable = nullptr;  // Once it is alone in `source`.
};

// Unless values are inspected, it has only the kernels, in the order in which they were made.
class Steps {
 public:
  // `top` is the node of which the graph is the child, if any.
  void read(const GraphApi& api, void* graph, const void* top);
  // Takes those of `fresh` in place of the steps under `top`, or of all if that is null. No API
  // lets an update change the graph's shape, or which nodes are enabled.
  void replace(const void* top, Steps& fresh);
  // Gives each step an executable graph. After a failure, the graph is launched whole for good.
  bool cut();
  void keep_whole() { can_be_cut_ = false; }
  // Without `destroys`, the driver's objects are taken to be gone.
  void release(bool destroys = true);

  Step* begin() const { return steps_.begin(); }
  Step* end() const { return steps_.end(); }

 private:
  struct Copy {
    const void* top;
    void* graph;
  };
  struct Ordered {
    void* node;
    Word place;
  };

  void add_graph(void* graph, const void* top);
  bool put_in_order(const Array<void*>& nodes, Array<Ordered>& ordered);
  bool has_collective(void* node) const;
  void* copy_of(void* graph, const void* top);
  bool cut(std::span<Step*> together);

  const GraphApi* api_ = nullptr;
  Array<Step> steps_;
  Array<Copy> copies_;
  bool can_be_cut_ = false;
  bool has_branches_ = false;
  bool has_waiting_node_ = false;
};

}  // namespace gputap::inject
