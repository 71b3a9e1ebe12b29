// Device times are read by polling events at later calls. Event callbacks would be prompter, but
// drivers flush a queue or start a thread for them, which changes what is being measured.
#include "inject/opencl/queues.h"

#include "inject/core/watcher.h"
#include "inject/opencl/info.h"

namespace gputap::inject::opencl {

constinit HandleMap<Queue> queues;

namespace {

// Polling an unfinished event contends with the driver, so most enqueues do not. One that was
// inspected has been waited for.
constexpr size_t enqueues_per_poll = 16;
constexpr size_t everything = SIZE_MAX;

cl_ulong device_time(cl_event event, cl_profiling_info which) {
  return info<cl_ulong>(real::clGetEventProfilingInfo(), event, which);
}

void release_events(const PendingEvent& pending) {
  command_ended();
  if (pending.event != nullptr) real::clReleaseEvent()(pending.event);
  if (pending.marker != nullptr) real::clReleaseEvent()(pending.marker);
}

// False if the command has not finished.
bool record_times(const PendingEvent& pending) {
  if (pending.progress == wire::Progress::finished) return true;
  wire::DeviceSpan span{.command = pending.command, .device = word(pending.device)};
  span.end = device_time(pending.event, CL_PROFILING_COMMAND_END);
  if (span.end == 0) {
    if (status_of(pending.event) > CL_COMPLETE) return false;
    span.end = device_time(pending.event, CL_PROFILING_COMMAND_END);
  }
  span.queued = device_time(pending.event, CL_PROFILING_COMMAND_QUEUED);
  span.start = device_time(pending.event, CL_PROFILING_COMMAND_START);
  if (pending.marker != nullptr) {
    const cl_ulong ready = device_time(pending.marker, CL_PROFILING_COMMAND_END);
    if (ready != 0 && ready < span.start) {
      span.queued = device_time(pending.marker, CL_PROFILING_COMMAND_QUEUED);
      span.start = ready;
    }
  }
  record_span(span);
  return true;
}

bool finish(const PendingEvent& pending) {
  if (!record_times(pending)) return false;
  release_events(pending);
  return true;
}

// It only asks. A release could run the program's callbacks, and not every driver locks for one.
bool look_at(PendingEvent& pending) {
  if (pending.progress == wire::Progress::finished) return true;
  const cl_int status = status_of(pending.event);
  if (status <= CL_COMPLETE && record_times(pending)) {
    pending.progress = wire::Progress::finished;
    return true;
  }
  record_progress(pending.command,
                  status == CL_RUNNING ? wire::Progress::running : wire::Progress::waiting,
                  pending.progress);
  return false;
}

void look_at_stalled_queues() {
  queues.for_each(
      [](Queue& queue) { queue.pending.look_if_stalled(queue.out_of_order ? 256 : 1, look_at); });
}

constinit Watcher watcher(look_at_stalled_queues);

void collect(Queue& queue) {
  queue.pending.collect(queue.out_of_order ? 4 : 1, finish);
  finish_inspections();
}

// Our events would keep a released queue and its context alive, with no later call to drop them.
bool finish_in_callback(const PendingEvent& pending) {
  const auto callback = [](cl_event, cl_int, void* copy) {
    const auto& finished = *static_cast<PendingEvent*>(copy);
    if (!finish(finished)) release_events(finished);
    std::free(copy);
  };
  if (finish(pending)) return true;
  auto* copy = static_cast<PendingEvent*>(std::malloc(sizeof pending));
  if (copy != nullptr) {
    *copy = pending;
    if (real::clSetEventCallback()(pending.event, CL_COMPLETE, callback, copy) == CL_SUCCESS) {
      return true;
    }
  }
  std::free(copy);
  release_events(pending);
  return true;
}

void collect_everything() {
  watcher.stop();
  finish_inspections();
  queues.for_each([](Queue& queue) { queue.pending.collect(everything, finish); });
}

void track(cl_command_queue handle, cl_device_id device, cl_command_queue_properties asked,
           bool profiling_is_ours, BlobSource asked_list) {
  Queue* queue = handle != nullptr ? queues.find_or_add(handle) : nullptr;
  if (queue == nullptr) return;
  queue->references.store(1);
  queue->device = device;
  queue->out_of_order = (asked & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
  queue->profiling_is_ours = profiling_is_ours;
  queue->asked_properties.resize(0);
  queue->asked_properties.append(static_cast<const cl_queue_properties*>(asked_list.data),
                                 asked_list.size() / sizeof(cl_queue_properties));
  describe_device(device);
  run_at_exit<collect_everything>();
  watcher.start();
}

bool may_add_profiling(cl_command_queue_properties asked) {
  return (asked & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) == 0;
}

}  // namespace

void TimedCommand::mark_start(cl_uint wait_count, const cl_event* waits) {
  const KeepErrno keep_errno;
  if (real::clEnqueueMarkerWithWaitList()(queue_, wait_count, waits, &marker_) != CL_SUCCESS)
    marker_ = nullptr;
}

void TimedCommand::enqueued(bool succeeded, bool blocked) {
  const KeepErrno keep_errno;
  if (!succeeded || *event() == nullptr) return release_events({.marker = marker_});
  if (event_ != nullptr) real::clRetainEvent()(*event_);
  Queue* queue = queues.find_or_add(queue_);
  const size_t count =
      queue != nullptr ? queue->pending.add({*event(), id_, queue->device, marker_}) : 0;
  if (count == 0) {
    release_events({.event = *event(), .marker = marker_});
  } else if (blocked || inspecting() || count % enqueues_per_poll == 0) {
    collect(*queue);
  }
}

// If creation with profiling fails, both overloads retry with the program's own arguments.
cl_command_queue create_queue(decltype(&clCreateCommandQueue) real, cl_context context,
                              cl_device_id device, cl_command_queue_properties properties,
                              cl_int* status) {
  cl_command_queue queue =
      may_add_profiling(properties)
          ? real(context, device, properties | CL_QUEUE_PROFILING_ENABLE, status)
          : nullptr;
  const bool profiling_is_ours = queue != nullptr;
  if (queue == nullptr) queue = real(context, device, properties, status);
  track(queue, device, properties, profiling_is_ours, {});
  return queue;
}

cl_command_queue create_queue(decltype(&clCreateCommandQueueWithProperties) real,
                              cl_context context, cl_device_id device,
                              const cl_queue_properties* properties, cl_int* status) {
  const BlobSource list = checked_pairs(properties);
  const bool whole = properties == nullptr || list.length == list.size();
  std::array<cl_queue_properties, 134> changed{};
  const size_t count = whole && properties != nullptr ? list.size() / sizeof *properties - 1 : 0;
  std::copy_n(properties, count, changed.begin());
  size_t key = 0;
  while (key < count && changed[key] != CL_QUEUE_PROPERTIES) key += 2;
  const cl_command_queue_properties asked = changed[key + 1];
  changed[key] = CL_QUEUE_PROPERTIES;
  changed[key + 1] |= CL_QUEUE_PROFILING_ENABLE;

  cl_command_queue queue =
      whole && may_add_profiling(asked) ? real(context, device, changed.data(), status) : nullptr;
  const bool profiling_is_ours = queue != nullptr;
  if (queue == nullptr) queue = real(context, device, properties, status);
  track(queue, device, asked, profiling_is_ours, list);
  return queue;
}

void queue_retained(cl_command_queue handle) {
  if (Queue* queue = queues.find(handle)) queue->references.fetch_add(1);
}

void queue_releasing(cl_command_queue handle) {
  Queue* queue = queues.find(handle);
  if (queue != nullptr && queue->references.fetch_sub(1) == 1) {
    queue->pending.collect(everything, finish_in_callback);
  }
}

void queue_finished(cl_command_queue handle) {
  finish_inspections();
  if (Queue* queue = queues.find(handle)) queue->pending.collect(everything, finish);
}

void collect_device_times() { queues.for_each(collect); }

}  // namespace gputap::inject::opencl
