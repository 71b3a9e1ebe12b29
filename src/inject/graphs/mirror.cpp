#include "inject/graphs/mirror.h"

#include <utility>

#include "inject/core/own_work.h"
#include "inject/graphs/steps.h"
#include "inject/values/inspection.h"

namespace gputap::inject {
namespace {

struct Graph {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  const GraphApi* api = nullptr;
  Steps steps;
  // A driver orders the launches of one graph, on any streams, and knows nothing of our copies.
  void* last_launch = nullptr;
};

constinit HandleMap<Graph> graphs;
constinit std::atomic<bool> keeps_graphs_whole{false};

template <typename Use>
void with_graph(Graph* graph, Use use) {
  if (graph == nullptr) return;
  const WaitingLock lock(graph->mutex);
  use(*graph);
}

// Calls `visit(kernel, number)` for each that runs.
template <typename Visit>
void for_each_kernel(const Steps& steps, Word number, Visit visit) {
  for (const Step& step : steps) {
    if (step.is_kernel && step.enabled) visit(step.kernel, number++);
  }
}

GraphLaunch::Outcome launch_steps(const Steps& steps, Word number, GraphStream& stream) {
  using enum GraphLaunch::Outcome;
  GraphLaunch::Outcome if_failed = left_to_program;  // Whose own call then meets the same error.
  for (const Step& step : steps) {
    if (!step.enabled) continue;
    const bool is_inspected = step.is_kernel && step.kernel.plan != nullptr;
    replayed_operator = step.kernel.origin.op;
    if (is_inspected) stream.before(step.kernel, number);
    replayed_operator = 0;
    const bool succeeded = stream.launch(step.executable);
    if (is_inspected) stream.after(succeeded);
    if (!succeeded) return if_failed;
    if_failed = failed;
    number += step.is_kernel ? 1 : 0;
  }
  return launched;
}

}  // namespace

void graph_instantiated(const GraphApi& api, const void* executable, void* graph) {
  with_graph(graphs.find_or_add(executable), [&](Graph& known) {
    // One that had this handle and was not destroyed has gone with its context, as our copies have.
    known.steps.release(false);
    known.last_launch = nullptr;
    known.api = &api;
    known.steps.read(api, graph, nullptr);
  });
}

void graph_changed(const GraphApi& api, const void* executable, const void* node, void* graph) {
  with_graph(graphs.find(executable), [&](Graph& known) {
    Steps fresh;
    fresh.read(api, graph, node);
    known.steps.replace(node, fresh);
    fresh.release();
  });
}

void kernel_changed(const void* executable, const void* node, GraphKernel& kernel) {
  if (inspecting()) find_arrays(kernel.arguments.blob(), kernel.arrays);
  with_graph(graphs.find(executable), [&](Graph& known) {
    Step* step = std::ranges::find(known.steps, node, &Step::node);
    if (step == known.steps.end()) return;
    kernel.origin = step->kernel.origin;
    std::swap(kernel.attributes, step->kernel.attributes);
    std::swap(kernel, step->kernel);
  });
  kernel.release();
}

void change_node(const void* executable, const void* node, NodeChange apply, const void* change) {
  if (!inspecting()) return;
  with_graph(graphs.find(executable), [&](Graph& known) {
    const Step* step = std::ranges::find(known.steps, node, &Step::node);
    if (step == known.steps.end() || !known.steps.cut() ||
        !apply(change, step->executable, step->copy))
      known.steps.keep_whole();
  });
}

void enable_graph_node(const void* executable, const void* node, bool enabled) {
  with_graph(graphs.find(executable), [&](Graph& known) {
    Step* step = std::ranges::find(known.steps, node, &Step::node);
    if (step == known.steps.end()) return known.steps.keep_whole();
    step->enabled = enabled;
  });
}

void forget_graph(const void* executable) {
  with_graph(graphs.find(executable), [](Graph& known) {
    known.steps.release();
    if (void* event = std::exchange(known.last_launch, nullptr)) known.api->destroy_event(event);
  });
}

void keep_graphs_whole() { keeps_graphs_whole.store(true); }

void GraphLaunch::record(const void* executable, Word queue, Word command) {
  *this = {};
  executable_ = executable;
  command_ = command;
  with_graph(graphs.find(executable), [&](const Graph& known) {
    for_each_kernel(known.steps, 0,
                    [this](const GraphKernel& /*kernel*/, Word /*number*/) { ++count_; });
    first_ = number_launches(count_);
    for_each_kernel(known.steps, first_, [&](const GraphKernel& kernel, Word number) {
      wire::LaunchRecord launch = kernel.launch;
      if (launch.part == 0) launch.part = number - first_;
      launch.number = number;
      launch.queue = queue;
      record_launch(launch, kernel.arguments.blob(), kernel.origin);
    });
  });
}

GraphLaunch::Outcome GraphLaunch::run(GraphStream& stream) const {
  Outcome outcome = Outcome::left_to_program;
  with_graph(graphs.find(executable_), [&](Graph& known) {
    if (known.last_launch != nullptr) stream.wait_for(known.last_launch);
    bool is_wanted = false;
    for_each_kernel(known.steps, first_, [&](const GraphKernel& kernel, Word number) {
      is_wanted = is_wanted || (kernel.plan != nullptr &&
                                KernelPlan::may_choose(*kernel.plan, kernel.launch.kernel, number));
    });
    if (is_wanted && !keeps_graphs_whole.load() && known.steps.cut() && stream.take_over())
      outcome = launch_steps(known.steps, first_, stream);
    if (outcome != Outcome::left_to_program) return;
    for_each_kernel(known.steps, first_, [&](const GraphKernel& kernel, Word number) {
      if (kernel.plan != nullptr)
        skip_launch(*kernel.plan, kernel.launch.kernel, number, command_, wire::Skip::in_graph);
    });
  });
  return outcome;
}

void GraphLaunch::end(GraphStream& stream) const {
  with_graph(graphs.find(executable_),
             [&](Graph& known) { known.last_launch = stream.mark(known.last_launch); });
}

}  // namespace gputap::inject
