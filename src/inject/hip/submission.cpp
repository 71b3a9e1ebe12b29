#include "inject/hip/submission.h"

#include "inject/hip/graphs.h"
#include "inject/hip/kernels.h"
#include "inject/hip/queue.h"
#include "inject/hip/values.h"

namespace gputap::inject::hip {

void Submission::add(LaunchRequest request) {
  if (request.stream == nullptr) request.stream = null_stream_;
  if (process.pool == nullptr || is_capturing(request.stream)) return;
  const KeepErrno keep_errno;
  PackedLaunch launch = pack(request);
  launch.is_collective = inspecting() && is_collective(symbol_of(request.function));
  if (!launches_.append(launch)) launch.arguments.release();
  load_ahead(request.function);
}

hipError_t Submission::graph(decltype(&hipGraphLaunch) real, hipGraphExec_t executable,
                             hipStream_t stream) {
  hipStream_t target = stream != nullptr ? stream : null_stream_;
  if (is_capturing(target)) return real(executable, stream);
  const Word kernels = record_graph_launch(executable, word(target), id_);
  Timer timer;
  timer.start(target, {id_, 0, wire::Work::graph, kernels});
  const hipError_t result = real(executable, stream);
  timer.stop(result == hipSuccess);
  return result;
}

void Submission::before_call() {
  const Word first = number_launches(launches_.size());
  if (inspecting() && launches_.size() == 1 && launches_[0].stream != hipStreamPerThread &&
      !launches_[0].is_collective) {
    queue_lock_.take(stream_key(launches_[0].stream, OwnCalls().device()));
  }
  for (PackedLaunch& launch : launches_) {
    launch.record.part = &launch - launches_.begin();
    launch.record.number = first + launch.record.part;
    launch.record.queue = word(launch.stream);
    record_launch(launch.record, launch.arguments.blob());
    if (inspecting() && plan_of(launch.function) != nullptr)
      launch.inspection = inspect_before(launch, id_);
  }
  for (PackedLaunch& launch : launches_)
    launch.timer.start(launch.stream, {id_, launch.record.part}, launch.is_collective);
}

void Submission::after_call(bool succeeded) {
  for (PackedLaunch& launch : launches_) {
    launch.timer.stop(succeeded);
    if (launch.inspection != nullptr) inspect_after(*launch.inspection, launch, succeeded);
  }
  queue_lock_.give_back();
}

}  // namespace gputap::inject::hip
