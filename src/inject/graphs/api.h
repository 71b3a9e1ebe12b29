// What an API must provide for its graphs to be mirrored, and run node by node.
#pragma once

#include "inject/values/arrays.h"
#include "inject/values/plan.h"

namespace gputap::inject {

struct GraphKernel {
  const void* function = nullptr;
  std::atomic<const KernelPlan*>* plan = nullptr;  // Null if the kernel is unknown.
  wire::LaunchRecord
      launch{};  // With a `part` of zero, the kernel's position in the launch is used.
  Array<char> arguments{};
  Array<char> attributes{};  // The API's own array of those that a replay needs.
  // These two are from the time when the kernel was put in its graph.
  wire::LaunchOrigin origin{};
  Array<KnownArray> arrays{};

  void release() {
    arguments.release();
    attributes.release();
    arrays.release();
  }
};

enum class NodeKind {
  empty,
  kernel,
  child,
  plain,    // A copy, a fill, a host function or an event.
  waiting,  // It may wait for what a parallel branch does, as on a semaphore or a word of memory.
  bound,    // It works only within its graph, as an allocation or a condition does.
};

// Handles are the API's own, and null after a failure.
class GraphApi {
 public:
  virtual bool list_nodes(void* graph, Array<void*>& nodes) const = 0;
  virtual bool list_dependencies(void* node, Array<void*>& nodes) const = 0;
  virtual NodeKind kind_of(void* node) const = 0;
  virtual bool is_collective(void* kernel_node) const = 0;
  virtual void* child_of(void* node) const = 0;
  virtual bool read_kernel(void* node, GraphKernel& kernel) const = 0;

  virtual void* copy(void* graph) const = 0;
  virtual void* find_in_copy(void* node, void* copy) const = 0;
  virtual bool remove(void* node) const = 0;
  virtual void* instantiate(void* graph) const = 0;
  virtual void destroy_graph(void* graph) const = 0;
  virtual void destroy_executable(void* executable) const = 0;
  virtual void destroy_event(void* event) const = 0;

 protected:
  ~GraphApi() = default;
};

// For calls that give a list's length if they get no room for it.
template <typename Handle, typename List>
bool list_handles(Array<void*>& handles, List list) {
  size_t count = 0;
  return list(nullptr, &count) && handles.resize(count) &&
         (count == 0 || list(reinterpret_cast<Handle*>(handles.begin()), &count));
}

// The stream of one launch of a graph.
class GraphStream {
 public:
  // Makes sure that the program's own call will launch nothing, if it can.
  virtual bool take_over() = 0;
  virtual bool launch(void* executable) = 0;
  virtual void before(const GraphKernel& kernel, Word number) = 0;
  virtual void after(bool launched) = 0;
  // Records the event, which it makes if that is null, and returns it.
  virtual void* mark(void* event) = 0;
  virtual void wait_for(void* event) = 0;

 protected:
  ~GraphStream() = default;
};

}  // namespace gputap::inject
