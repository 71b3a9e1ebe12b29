// Events are polled at later calls, as OpenCL's are; nothing here waits for the device.
#include "inject/hip/timing.h"

#include <unistd.h>

#include <optional>

#include "generated/hip/real.h"
#include "inject/core/pending.h"
#include "inject/core/watcher.h"
#include "inject/hip/devices.h"
#include "inject/hip/queue.h"

namespace gputap::inject::hip {

struct Pending {
  Timed timed;
  int device;
  EventPair events;
  wire::Progress progress{};  // As far as the trace has it.
};

struct Stream {
  std::atomic<int> device{-1};  // Not known for the default streams.
  std::atomic<int> captures{0};
  PendingList<Pending> pending;
};

namespace {

constexpr unsigned commands_per_poll = 16;

constinit HandleMap<Stream> streams;
constinit std::atomic<size_t> unfinished{0};
constinit std::atomic<unsigned> commands{0};
// Querying any event can invalidate a capture on any thread, so none begins during a collection.
constinit std::atomic<int> captures{0};
constinit pthread_mutex_t collecting = PTHREAD_MUTEX_INITIALIZER;

void record_spans(const Timed& timed, wire::DeviceSpan span) {
  span.command = timed.command;
  span.part = timed.part;
  span.order = timed.untimed_parts;
  span.work = timed.work;
  record_span(span);
  for (Word part = 0; part < timed.untimed_parts; ++part) {
    record_span(
        {.command = timed.command, .part = part, .order = part, .work = wire::Work::kernel});
  }
}

bool finish(const Pending& pending) {
  const hipError_t status = real::hipEventQuery()(pending.events.end);
  if (status == hipErrorNotReady) return false;
  // After a fault on the device, the command stays in the trace as never finished.
  if (status == hipSuccess) {
    wire::DeviceSpan span{.device = device_key(pending.device)};
    Device::find(pending.device)->measure(pending.events, span);
    record_spans(pending.timed, span);
  }
  unfinished.fetch_sub(1);
  return true;
}

bool finish_or_note(Pending& pending) {
  if (finish(pending)) return true;
  const bool has_started = real::hipEventQuery()(pending.events.start) == hipSuccess;
  record_progress(pending.timed.command,
                  has_started ? wire::Progress::running : wire::Progress::waiting,
                  pending.progress);
  return false;
}

template <typename Finish>
void collect_while_locked(Finish each) {
  if (captures.load() != 0) return;
  const OwnCalls calls;
  if (calls.device() < 0) return;
  streams.for_each([&](Stream& stream) { stream.pending.collect(1, each); });
}

void look_at_streams() {
  if (unfinished.load() == 0) return;
  const Lock lock(collecting);
  collect_while_locked(finish_or_note);
}

constinit Watcher watcher(look_at_streams);

void collect_at_exit() {
  watcher.stop();
  collect_device_times();
}

// Nothing if HIP will not say, as for the null stream while a blocking stream captures.
std::optional<bool> capture_status(hipStream_t stream) {
  hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
  if (captures.load() != 0 && real::hipStreamIsCapturing()(stream, &status) != hipSuccess)
    return std::nullopt;
  return status != hipStreamCaptureStatusNone;
}

}  // namespace

void Timer::start(hipStream_t stream, const Timed& timed, bool is_collective) {
  timed_ = timed;
  handle_ = stream;
  if (process.pool == nullptr || process.pool->stopped.load() != 0) return;
  const OwnCalls calls;
  if (calls.device() < 0 || capture_status(stream).value_or(true)) return;
  Stream* state = streams.find_or_add(stream_key(stream, calls.device()));
  if (state == nullptr) return;
  device_ = state->device.load() >= 0 ? state->device.load() : calls.device();
  if (inspecting()) note_work_on(stream, device_, is_collective);
  Device* device = Device::find(device_);
  if (device == nullptr) return;
  run_at_exit<collect_at_exit>();
  watcher.start();
  start_ = device->take_event(calls);
  end_ = device->take_event(calls);
  enqueued_ns_ = wire::clock_ns();
  if (start_ != nullptr && end_ != nullptr && real::hipEventRecord()(start_, stream) == hipSuccess)
    stream_ = state;
}

void Timer::stop(bool succeeded) {
  if (succeeded && stream_ != nullptr) {
    const OwnCalls calls;
    if (real::hipEventRecord()(end_, handle_) == hipSuccess &&
        stream_->pending.add({timed_, device_, {start_, end_, enqueued_ns_}}) != 0) {
      unfinished.fetch_add(1);
      return;
    }
  }
  if (succeeded) record_spans(timed_, {});
  for (hipEvent_t event : {start_, end_}) {
    if (event != nullptr) Device::find(device_)->give_back(event);
  }
}

void collect_device_times() {
  if (unfinished.load() == 0) return;
  const Lock lock(collecting);
  collect_while_locked(finish);
}

void collect_now_and_then() {
  if (commands.fetch_add(1, std::memory_order_relaxed) % commands_per_poll != 0 ||
      unfinished.load() == 0 || pthread_mutex_trylock(&collecting) != 0) {
    return;
  }
  collect_while_locked(finish);
  pthread_mutex_unlock(&collecting);
}

void stream_created(hipStream_t stream) {
  const OwnCalls calls;
  if (Stream* state = streams.find_or_add(stream)) state->device.store(calls.device());
}

void stream_destroyed(hipStream_t stream) {
  capture_ended(stream);
  collect_device_times();
}

void before_device_reset() {
  if (process.pool == nullptr) return;
  collect_device_times();
  const Lock lock(collecting);
  const OwnCalls calls;
  if (calls.device() < 0) return;
  streams.for_each([&](Stream& stream) {
    stream.pending.collect(SIZE_MAX, [&](const Pending& pending) {
      if (pending.device != calls.device()) return false;
      record_spans(pending.timed, {});
      unfinished.fetch_sub(1);
      return true;
    });
  });
  if (Device* device = Device::find(calls.device())) device->forget_events();
  device_resetting(calls.device());
}

bool is_any_stream_captured() { return captures.load() != 0; }

bool is_capturing(hipStream_t stream) {
  if (captures.load() == 0) return false;
  const OwnCalls calls;
  return calls.device() >= 0 && capture_status(stream).value_or(false);
}

void capture_beginning(hipStream_t stream) {
  forget_stream(stream);
  const Lock lock(collecting);
  captures.fetch_add(1);
  if (Stream* state = streams.find_or_add(stream)) state->captures.fetch_add(1);
}

void capture_ended(hipStream_t stream) {
  const Lock lock(collecting);
  Stream* state = streams.find(stream);
  if (state == nullptr || state->captures.load() == 0) return;
  state->captures.fetch_sub(1);
  captures.fetch_sub(1);
}

}  // namespace gputap::inject::hip
