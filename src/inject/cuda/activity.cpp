#include "inject/cuda/activity.h"

#include <csignal>
#include <cstdlib>

#include "inject/cuda/hooks.h"
#include "inject/cuda/libraries.h"

namespace gputap::inject::cuda {
namespace {

// CUPTI hands a buffer back only once all its work has finished, and a crash takes the rest.
constexpr size_t buffer_bytes = 65536;
constexpr long flush_period_ns = 40'000'000;

// Plain KERNEL would serialize the device.
constexpr std::array kinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                           CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};

constinit pthread_mutex_t flush_lock = PTHREAD_MUTEX_INITIALIZER;
constinit bool active = false;
constinit pid_t owner = 0;  // Flushing in a forked child hangs.

wire::Work direction(uint8_t kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA: return wire::Work::to_device;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH: return wire::Work::to_host;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN: return wire::Work::copy;
    default: return wire::Work::on_device;
  }
}

template <typename Activity>
void record_activity(const Activity& activity, wire::Work work, Word bytes, Word part,
                     Word clock_offset) {
  if (activity.start == 0 || activity.end < activity.start) return;  // It had not finished.
  record_span({.command = command_number(activity.correlationId),
               .part = part,
               .order = activity.graphNodeId,
               .device = device_key(activity.deviceId),
               .start = activity.start + clock_offset,
               .end = activity.end + clock_offset,
               .work = work,
               .bytes = bytes});
}

// Later versions of these records only add fields at the end.
void record_activity(const CUpti_Activity* activity, Word clock_offset) {
  if (activity->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
    const auto& kernel = *reinterpret_cast<const CUpti_ActivityKernel9*>(activity);
    const bool in_graph = kernel.graphNodeId != 0 && kernel.name != nullptr;
    record_activity(kernel, wire::Work::kernel, 0,
                    in_graph ? digest(kernel.name, std::strlen(kernel.name)) : 0, clock_offset);
  } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
    const auto& copy = *reinterpret_cast<const CUpti_ActivityMemcpy5*>(activity);
    record_activity(copy, direction(copy.copyKind), copy.bytes, 0, clock_offset);
  } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
    const auto& copy = *reinterpret_cast<const CUpti_ActivityMemcpyPtoP4*>(activity);
    record_activity(copy, wire::Work::on_device, copy.bytes, 0, clock_offset);
  } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
    const auto& fill = *reinterpret_cast<const CUpti_ActivityMemset4*>(activity);
    record_activity(fill, wire::Work::fill, fill.bytes, 0, clock_offset);
  }
}

// From CUPTI's clock to the monotonic one. Giving CUPTI our clock instead would outlast us, and
// upset a profiler that the program starts.
Word measure_clock_offset() {
  Word offset = 0;
  Word best_width = UINT64_MAX;
  for (int i = 0; i < 3; ++i) {
    uint64_t theirs = 0;
    const Word before = wire::clock_ns();
    CUPTI(cuptiGetTimestamp)(&theirs);
    const Word width = wire::clock_ns() - before;
    if (width < best_width) offset = before + width / 2 - theirs;
    best_width = std::min(best_width, width);
  }
  return offset;
}

void CUPTIAPI give_buffer(uint8_t** buffer, size_t* size, size_t* max_records) {
  *buffer = static_cast<uint8_t*>(std::calloc(1, buffer_bytes));
  *size = *buffer != nullptr ? buffer_bytes : 0;
  *max_records = 0;
}

void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t* buffer, size_t /*size*/,
                          size_t used) {
  const Word clock_offset = measure_clock_offset();
  CUpti_Activity* activity = nullptr;
  while (CUPTI(cuptiActivityGetNextRecord)(buffer, used, &activity) == CUPTI_SUCCESS) {
    record_activity(activity, clock_offset);
  }
  std::free(buffer);
  size_t dropped = 0;
  CUPTI(cuptiActivityGetNumDroppedRecords)(context, stream, &dropped);
  if (dropped != 0) record_notice("CUPTI dropped records, so some launches have no device times");
}

void promise_zeroed_buffers(uint8_t promise) {
  size_t size = sizeof promise;
  CUPTI(cuptiActivitySetAttribute)(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &promise);
}

// CUPTI's own timer delivers only buffers that are full.
void* flush_regularly(void* /*unused*/) {
  pthread_setname_np(pthread_self(), "gputap-flush");
  while (true) {
    const timespec period{0, flush_period_ns};
    nanosleep(&period, nullptr);
    const Lock lock(flush_lock);
    if (!active) return nullptr;
    CUPTI(cuptiActivityFlushAll)(0);
  }
}

void start_flushing() {
  sigset_t all;
  sigfillset(&all);
  sigset_t before;
  pthread_sigmask(SIG_SETMASK, &all, &before);  // Signals belong to the program's threads.
  pthread_t thread{};
  if (pthread_create(&thread, nullptr, flush_regularly, nullptr) == 0) pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

// Returns whether it was active.
bool stop_flushing() {
  if (getpid() != owner) return false;
  const Lock lock(flush_lock);
  if (!active) return false;
  active = false;
  CUPTI(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  return true;
}

}  // namespace

bool start_activity() {
  promise_zeroed_buffers(1);
  if (CUPTI(cuptiActivityRegisterCallbacks)(give_buffer, take_buffer) != CUPTI_SUCCESS)
    return false;
  bool enabled = true;
  for (const CUpti_ActivityKind kind : kinds) {
    enabled = CUPTI(cuptiActivityEnable)(kind) == CUPTI_SUCCESS && enabled;
  }
  active = true;
  owner = getpid();
  start_flushing();
  std::atexit([] { stop_flushing(); });
  return enabled;
}

void flush_activity() {
  if (getpid() == owner) CUPTI(cuptiActivityFlushAll)(0);
}

void stop_activity() {
  if (!stop_flushing()) return;
  for (const CUpti_ActivityKind kind : kinds) CUPTI(cuptiActivityDisable)(kind);
  promise_zeroed_buffers(0);
}

}  // namespace gputap::inject::cuda
