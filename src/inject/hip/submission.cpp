#include "inject/hip/submission.h"

#include "inject/hip/graphs.h"
#include "inject/hip/kernels.h"
#include "inject/hip/values.h"

namespace gputap::inject::hip {

void Submission::add(LaunchRequest request) {
  if (request.stream == nullptr) request.stream = null_stream_;
  if (process.pool == nullptr || is_capturing(request.stream)) return;
  const KeepErrno keep_errno;
  list_.add(request);
  load_ahead(request.function);
}

hipError_t Submission::graph(decltype(&hipGraphLaunch) real, hipGraphExec_t executable,
                             hipStream_t stream) {
  graph_stream_ = stream != nullptr ? stream : null_stream_;
  is_graph_ = !is_capturing(graph_stream_);
  if (is_graph_) add_graph_launches(executable, graph_stream_, list_);
  return run(real, executable, stream);
}

void Submission::before_call() {
  const Word first = number_launches(list_.launches.size());
  if (inspecting() && list_.launches.size() == 1 && !is_graph_ &&
      list_.launches[0].stream != hipStreamPerThread) {
    queue_lock_.take(list_.launches[0].stream);
  }
  Word count = 0;
  for (Launch& launch : list_.launches) {
    launch.record.part = count++;
    launch.record.number = first + launch.record.part;
    launch.record.queue = word(launch.stream);
    record_launch(launch.record, list_.arguments(launch));
    std::atomic<const KernelPlan*>* plan = inspecting() ? plan_of(launch.function) : nullptr;
    if (plan != nullptr && is_graph_)
      skip_in_graph(*plan, launch.record.kernel, launch.record.number, id_);
    if (plan != nullptr && !is_graph_)
      launch.inspection = inspect_before(launch, list_.arguments(launch), id_);
  }
  if (is_graph_) return graph_timer_.start(graph_stream_, {id_, 0, wire::Work::graph, count});
  for (Launch& launch : list_.launches)
    launch.timer.start(launch.stream, {id_, launch.record.part});
}

void Submission::after_call(bool succeeded) {
  if (is_graph_) return graph_timer_.stop(succeeded);
  for (Launch& launch : list_.launches) {
    launch.timer.stop(succeeded);
    if (launch.inspection != nullptr) inspect_after(*launch.inspection, launch, succeeded);
  }
  queue_lock_.give_back();
}

}  // namespace gputap::inject::hip
