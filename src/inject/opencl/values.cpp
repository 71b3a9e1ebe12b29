// Data is read at once where the queue can be waited for. Otherwise the reads are enqueued around
// the kernel, and looked at when a later call finds them done.
#include "inject/opencl/values.h"

#include <utility>

#include "inject/core/pending.h"
#include "inject/opencl/info.h"
#include "inject/opencl/scan_commands.h"

namespace gputap::inject::opencl {
namespace {

constexpr Word timeout_seconds = 2;
// Once the copies behind a slow launch fill their room, waiting longer is the only way to go on.
constexpr Word last_timeout_seconds = 60;
constexpr size_t window_bytes = 512 * wire::piece_bytes;

struct Deferred {
  Inspection* inspection;
  cl_event launched;
  cl_event reads_done;
  bool is_overdue;
};

enum class UserEvent { none, unset, awaited };
constinit HandleMap<std::atomic<UserEvent>> user_events;
constinit std::atomic<int> awaited_user_events{0};
// Launches that timed out. Until they end, any further wait would time out too.
constinit std::atomic<int> overdue{0};
constinit std::atomic<bool> is_stuck{false};  // They have outlasted the last timeout too.
constinit PendingList<Deferred> deferred;
// By the launch's event. `deferred` would not do, as it lacks those that a thread is collecting.
constinit HandleMap<cl_event> reads_of;
constinit pthread_mutex_t reads_mutex = PTHREAD_MUTEX_INITIALIZER;

void set_reads_of(cl_event launched, cl_event reads_done) {
  const Lock lock(reads_mutex);
  if (cl_event* known = launched != nullptr ? reads_of.find_or_add(launched) : nullptr)
    *known = reads_done;
}

// Null unless the launch's outputs are still to be read. The caller releases it.
cl_event retain_reads_of(cl_event launched) {
  const cl_event* known = reads_of.find(launched);
  if (known == nullptr) return nullptr;
  // Retaining takes no lock of ours, and keeps another thread from freeing the event meanwhile.
  const Lock lock(reads_mutex);
  if (*known != nullptr) real::clRetainEvent()(*known);
  return *known;
}

void release(cl_event event) {
  if (event != nullptr) real::clReleaseEvent()(event);
}

void note_wait_for(cl_event event) {
  std::atomic<UserEvent>* state = user_events.find(event);
  if (state == nullptr || state->load() != UserEvent::unset) return;
  // One that was released unset may have left its handle to another kind of event.
  const bool is_user_event = info<cl_command_type>(real::clGetEventInfo(), event,
                                                   CL_EVENT_COMMAND_TYPE) == CL_COMMAND_USER;
  UserEvent expected = UserEvent::unset;
  if (is_user_event && state->compare_exchange_strong(expected, UserEvent::awaited))
    awaited_user_events.fetch_add(1);
}

void set_state(cl_event event, UserEvent state) {
  std::atomic<UserEvent>* known = inspecting() ? user_events.find_or_add(event) : nullptr;
  if (known != nullptr && known->exchange(state) == UserEvent::awaited)
    awaited_user_events.fetch_sub(1);
}

void wait_for_room(const Inspection& inspection) {
  const auto may_go_on = [&] {
    finish_inspections();
    return overdue.load() == 0 || awaited_user_events.load() > 0 || inspection.has_room_to_stage();
  };
  if (overdue.load() == 0) return is_stuck.store(false);
  if (!is_stuck.load()) is_stuck.store(!wait_at_most(last_timeout_seconds, may_go_on));
}

class QueueReader final : public Device, public EventChain {
 public:
  // `version` is what the buffers are as of once the queue has settled, if that is known.
  QueueReader(cl_command_queue queue, cl_uint wait_count, const cl_event* waits, Word version = 0)
      : EventChain(queue, wait_count, waits), scan_commands_(queue), version_(version) {}

  ScanQueue* scan_queue() override { return &scan_commands_; }
  Word version(const Source& source) override { return confirm_version(source, version_); }

  bool settle(Word extra_seconds) override {
    if (awaited_user_events.load() > 0 || overdue.load() > 0) return false;
    if (!chain(real::clEnqueueMarkerWithWaitList())) return false;
    real::clFlush()(queue_);
    timed_out = !wait_at_most(timeout_seconds + extra_seconds,
                              [this] { return status_of(last_) <= CL_COMPLETE; });
    return status_of(last_) == CL_COMPLETE;
  }

  bool read(const Source& source, ByteSink& sink) override {
    if (!can_map(source)) {
      LocalArray<char> bytes;
      return bytes.resize(source.region.size) && read_later(source, bytes.begin()) && wait() &&
             sink.take(0, bytes.begin(), bytes.size());
    }
    auto* const buffer = static_cast<cl_mem>(source.handle);
    for (Word start = 0; start < source.region.size; start += window_bytes) {
      const size_t size = std::min(window_bytes, source.region.size - start);
      void* bytes = real::clEnqueueMapBuffer()(queue_, buffer, CL_TRUE, CL_MAP_READ, start, size, 0,
                                               nullptr, nullptr, nullptr);
      if (bytes == nullptr) return false;
      const bool taken = sink.take(start, static_cast<const char*>(bytes), size);
      if (!chain(real::clEnqueueUnmapMemObject(), buffer, bytes) || !wait() || !taken) return false;
    }
    return true;
  }

  bool read_part(const Source& source, Word start, Word size, char* bytes) override {
    if (source.region.kind == wire::Region::Kind::buffer) {
      return chain(real::clEnqueueReadBuffer(), static_cast<cl_mem>(source.handle),
                   cl_bool{CL_TRUE}, start, size, bytes);
    }
    const auto copy = copy_function_for(source);
    return copy != nullptr &&
           chain(copy, cl_bool{CL_TRUE}, bytes, static_cast<char*>(source.handle) + start, size);
  }

  bool read_later(const Source& source, char* bytes) override {
    const size_t size = source.region.size;
    if (source.region.kind != wire::Region::Kind::buffer &&
        source.region.kind != wire::Region::Kind::image) {
      const auto copy = copy_function_for(source);
      return copy != nullptr && chain(copy, cl_bool{CL_FALSE}, bytes, source.handle, size);
    }
    auto* const memory = static_cast<cl_mem>(source.handle);
    if (is_readable_buffer(source)) return read_buffer(memory, size, bytes);
    // By way of a plain buffer, which the driver keeps for as long as the commands need it.
    auto* const context = info<cl_context>(real::clGetCommandQueueInfo(), queue_, CL_QUEUE_CONTEXT);
    cl_mem plain = real::clCreateBuffer()(context, CL_MEM_READ_WRITE, size, nullptr, nullptr);
    if (plain == nullptr) return false;
    const std::array<size_t, 3> origin{};
    const bool copied =
        source.region.kind == wire::Region::Kind::buffer
            ? chain(real::clEnqueueCopyBuffer(), memory, plain, size_t{0}, size_t{0}, size)
            : chain(real::clEnqueueCopyImageToBuffer(), memory, plain, origin.data(),
                    static_cast<const wire::Image*>(source.detail.data)->extent.data(), size_t{0});
    const bool enqueued = copied && read_buffer(plain, size, bytes);
    real::clReleaseMemObject()(plain);
    return enqueued;
  }

  bool timed_out = false;

 private:
  decltype(&clEnqueueSVMMemcpy) copy_function_for(const Source& source) const {
    if (!allocation_at(source.region.memory).is_unified) return real::clEnqueueSVMMemcpy();
    auto* const device = info<cl_device_id>(real::clGetCommandQueueInfo(), queue_, CL_QUEUE_DEVICE);
    return reinterpret_cast<decltype(&clEnqueueSVMMemcpy)>(
        real::clGetExtensionFunctionAddressForPlatform()(
            info<cl_platform_id>(real::clGetDeviceInfo(), device, CL_DEVICE_PLATFORM),
            "clEnqueueMemcpyINTEL"));
  }

  bool read_buffer(cl_mem buffer, size_t size, char* bytes) {
    return chain(real::clEnqueueReadBuffer(), buffer, cl_bool{CL_FALSE}, size_t{0}, size, bytes);
  }

  static cl_mem_flags flags_of(const Source& source) {
    return info<cl_mem_flags>(real::clGetMemObjectInfo(), static_cast<cl_mem>(source.handle),
                              CL_MEM_FLAGS);
  }

  static bool is_readable_buffer(const Source& source) {
    return source.region.kind == wire::Region::Kind::buffer &&
           (flags_of(source) & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) == 0;
  }

  // A map spares a copy, but would refresh the memory of a buffer that lies in the program's own,
  // or that it has mapped.
  static bool can_map(const Source& source) {
    return is_readable_buffer(source) && is_held_by_driver(static_cast<cl_mem>(source.handle));
  }

  ScanCommands scan_commands_;
  Word version_;
};

}  // namespace

void InspectedLaunch::before() {
  const KeepErrno keep_errno;
  finish_inspections();
  const size_t list_size = wait_count_ * sizeof(cl_event);
  if (wait_count_ != 0 && checked_bytes(waits_, list_size).length != list_size) return;
  inspection_ = begin_inspection(kernel_, queue_, number_, command_);
  if (inspection_ == nullptr) return;
  wait_for_room(*inspection_);
  QueueReader queue(queue_, wait_count_, waits_, version_ != 0 ? version_ - 1 : 0);
  inspection_->before(queue);
  if (!inspection_->has_reads_pending()) return;
  is_overdue_ = queue.timed_out;
  reads_done_ = queue.take_last();
  wait_count_ = 1;
  waits_ = &reads_done_;
}

void InspectedLaunch::after(cl_event launched) {
  if (inspection_ == nullptr) return;
  const KeepErrno keep_errno;
  if (launched != nullptr) {
    QueueReader queue(queue_, 1, &launched, version_);
    inspection_->after(queue);
    is_overdue_ = is_overdue_ || queue.timed_out;
    if (cl_event last = queue.take_last()) release(std::exchange(reads_done_, last));
  }
  if (!inspection_->has_reads_pending()) {
    release(reads_done_);
    return inspection_->finish();
  }
  if (launched != nullptr) real::clRetainEvent()(launched);
  // Oclgrind runs the queue in a flush, and would wait there for the user event.
  if (awaited_user_events.load() == 0) real::clFlush()(queue_);
  overdue.fetch_add(is_overdue_ ? 1 : 0);
  set_reads_of(launched, reads_done_);
  deferred.add({inspection_, launched, reads_done_, is_overdue_});
}

void user_event_made(cl_event event) { set_state(event, UserEvent::unset); }

void user_event_set(cl_event event) { set_state(event, UserEvent::none); }

void finish_inspections() {
  if (!inspecting()) return;
  deferred.collect(SIZE_MAX, [](const Deferred& each) {
    const cl_int status = status_of(each.reads_done);
    if (status > CL_COMPLETE) return false;
    each.inspection->finish(status == CL_COMPLETE);
    overdue.fetch_sub(each.is_overdue ? 1 : 0);
    set_reads_of(each.launched, nullptr);
    release(each.launched);
    release(each.reads_done);
    return true;
  });
}

bool is_being_read(cl_event launched) {
  finish_inspections();
  cl_event reads_done = retain_reads_of(launched);
  if (reads_done == nullptr) return false;
  // A program that polls may never flush them.
  real::clFlush()(
      info<cl_command_queue>(real::clGetEventInfo(), reads_done, CL_EVENT_COMMAND_QUEUE));
  release(reads_done);
  return true;
}

cl_int set_event_callback(decltype(&clSetEventCallback) real, cl_event event, cl_int status,
                          EventCallback callback, void* user_data) {
  struct PutOff {
    cl_event event;
    EventCallback callback;
    void* user_data;
  };
  cl_event reads_done =
      status == CL_COMPLETE && callback != nullptr ? retain_reads_of(event) : nullptr;
  if (reads_done == nullptr) return real(event, status, callback, user_data);
  const auto relay = [](cl_event /*reads_done*/, cl_int /*status*/, void* data) {
    const PutOff given = *static_cast<PutOff*>(data);
    std::free(data);
    given.callback(given.event, std::min(status_of(given.event), CL_COMPLETE), given.user_data);
    release(given.event);
  };
  auto* put_off = make<PutOff>(event, callback, user_data);
  real::clRetainEvent()(event);
  const cl_int result =
      put_off != nullptr ? real(reads_done, CL_COMPLETE, relay, put_off) : CL_OUT_OF_HOST_MEMORY;
  release(reads_done);
  if (result != CL_SUCCESS) {
    std::free(put_off);
    release(event);
  }
  return result;
}

void Waits::substitute(cl_uint count) {
  const size_t size = count * sizeof(cl_event);
  if (count == 0 || checked_bytes(events_, size).length != size) return;
  std::for_each_n(events_, count, note_wait_for);
  if (std::none_of(events_, events_ + count, [](cl_event event) { return reads_of.find(event); }))
    return;
  if (!given_.append(events_, count) || !ours_.append(events_, count)) return;
  for (cl_event& event : ours_) {
    if (cl_event reads_done = retain_reads_of(event)) event = reads_done;
  }
}

void Waits::release() {
  for (size_t i = 0; i < ours_.size(); ++i) {
    if (ours_[i] != given_[i]) real::clReleaseEvent()(ours_[i]);
  }
  ours_.release();
  given_.release();
}

}  // namespace gputap::inject::opencl
