#include "inject/cuda/activity.h"

#include <cstdlib>
#include <utility>

#include "inject/core/containers.h"
#include "inject/core/launches.h"
#include "inject/core/watcher.h"
#include "inject/cuda/hooks.h"
#include "inject/cuda/libraries.h"
#include "inject/cuda/sampling.h"

namespace gputap::inject::cuda {
namespace {

constexpr size_t max_records = 4096;
constexpr long flush_period_ns = 40'000'000;

// Plain KERNEL would serialize the device.
constexpr std::array kinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                           CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};

struct Buffer {
  std::array<uint8_t, 256 * max_records> bytes;
  std::array<bool, max_records> recorded;
  bool is_old;
};

constinit pthread_mutex_t buffers_lock = PTHREAD_MUTEX_INITIALIZER;
constinit Array<Buffer*> buffers;  // Those that CUPTI has.
constinit pthread_mutex_t flush_lock = PTHREAD_MUTEX_INITIALIZER;
constinit std::atomic<bool> active{false};
constinit pid_t owner = 0;  // Flushing in a forked child hangs.

constinit std::array<std::atomic<uint32_t>, 65536> noted_commands{};
constinit std::array<std::atomic<uint32_t>, 65536> own_commands{};

bool is_own(uint32_t correlation) {
  return correlation != 0 && own_commands[correlation % own_commands.size()].load() == correlation;
}

// One that a later command has displaced is taken to have a call.
bool has_call(uint32_t correlation) {
  const uint32_t noted = noted_commands[correlation % noted_commands.size()].load();
  return noted != 0 && static_cast<int32_t>(noted - correlation) >= 0;
}

// What tells a kernel from the others of its command.
Word part_of(const CUpti_ActivityKernel9& kernel) {
  const bool is_launched = has_call(kernel.correlationId);
  if (kernel.name == nullptr || (is_launched && kernel.graphNodeId == 0)) return 0;
  const Word part = digest(kernel.name, std::strlen(kernel.name));
  if (!is_launched && !is_recorded(part)) {
    record_kernel({part, kernel.name}, nullptr);
    mark_recorded(part);
  }
  return part;
}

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
bool record_activity(const Activity& activity, wire::Work work, Word bytes, Word part,
                     Word clock_offset) {
  constexpr Word week_ns = Word{7} * 24 * 3600 * 1'000'000'000;
  // Anything else is unfinished, or still being written.
  const bool has_times =
      activity.start != 0 && activity.end >= activity.start &&
      wire::clock_ns() - (activity.start + clock_offset) + week_ns < 2 * week_ns &&
      activity.end - activity.start < week_ns;
  if (!has_times) return false;
  if (is_own(activity.correlationId)) return true;
  record_span({.command = command_number(activity.correlationId),
               .part = part,
               // Our copies of a graph's nodes have ids in no order, but run in turn.
               .order = inspecting() ? Word{activity.graphNodeId != 0} : activity.graphNodeId,
               .device = device_key(activity.deviceId),
               .start = activity.start + clock_offset,
               .end = activity.end + clock_offset,
               .work = work,
               .bytes = bytes});
  return true;
}

// Later versions of these records only add fields at the end.
bool record_activity(const CUpti_Activity* activity, Word clock_offset) {
  if (activity->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
    const auto& kernel = *reinterpret_cast<const CUpti_ActivityKernel9*>(activity);
    // Within a call of the program's, ours has that call's number.
    if (kernel.end != 0 && kernel.name != nullptr &&
        std::strcmp(kernel.name, scan_kernel_name) == 0)
      return true;
    return kernel.end != 0 &&
           record_activity(kernel, wire::Work::kernel, 0, part_of(kernel), clock_offset);
  }
  if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
    const auto& copy = *reinterpret_cast<const CUpti_ActivityMemcpy5*>(activity);
    return record_activity(copy, direction(copy.copyKind), copy.bytes, 0, clock_offset);
  }
  if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
    const auto& copy = *reinterpret_cast<const CUpti_ActivityMemcpyPtoP4*>(activity);
    return record_activity(copy, wire::Work::on_device, copy.bytes, 0, clock_offset);
  }
  if (activity->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
    const auto& fill = *reinterpret_cast<const CUpti_ActivityMemset4*>(activity);
    return record_activity(fill, wire::Work::fill, fill.bytes, 0, clock_offset);
  }
  return false;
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

// Records the finished work in a buffer that is not recorded yet.
void record_finished(Buffer& buffer, size_t size) {
  const Word clock_offset = measure_clock_offset();
  CUpti_Activity* activity = nullptr;
  for (size_t index = 0;
       index < max_records &&
       CUPTI(cuptiActivityGetNextRecord)(buffer.bytes.data(), size, &activity) == CUPTI_SUCCESS;
       ++index) {
    if (!buffer.recorded[index]) buffer.recorded[index] = record_activity(activity, clock_offset);
  }
}

void CUPTIAPI give_buffer(uint8_t** bytes, size_t* size, size_t* record_limit) {
  auto* buffer = static_cast<Buffer*>(std::calloc(1, sizeof(Buffer)));
  *bytes = reinterpret_cast<uint8_t*>(buffer);
  *size = buffer != nullptr ? buffer->bytes.size() : 0;
  *record_limit = max_records;
  const Lock lock(buffers_lock);
  if (buffer != nullptr) buffers.append(buffer);
}

void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t* bytes, size_t /*size*/,
                          size_t used) {
  auto* buffer = reinterpret_cast<Buffer*>(bytes);
  {
    const Lock lock(buffers_lock);
    buffers.resize(std::remove(buffers.begin(), buffers.end(), buffer) - buffers.begin());
  }
  record_finished(*buffer, used);
  std::free(buffer);
  size_t dropped = 0;
  CUPTI(cuptiActivityGetNumDroppedRecords)(context, stream, &dropped);
  if (dropped != 0) record_notice("CUPTI dropped records, so some launches have no device times");
}

// CUPTI keeps a buffer until all its work has finished, which with a long queue is far too late for
// a crash. A flush fills in the times that it has all the same, so those are read in place.
void record_held_back() {
  const Lock lock(buffers_lock);
  for (Buffer* buffer : buffers) {
    if (std::exchange(buffer->is_old, true)) record_finished(*buffer, buffer->bytes.size());
  }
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
    record_held_back();
    collect_samples();
  }
}

// Returns whether it was active.
bool stop_flushing() {
  if (getpid() != owner) return false;
  const Lock lock(flush_lock);
  if (!active) return false;
  active = false;
  CUPTI(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  stop_sampling(nullptr);
  return true;
}

}  // namespace

bool start_activity() {
  if (CUPTI(cuptiActivityRegisterCallbacks)(give_buffer, take_buffer) != CUPTI_SUCCESS)
    return false;
  promise_zeroed_buffers(1);
  bool enabled = true;
  for (const CUpti_ActivityKind kind : kinds) {
    enabled = CUPTI(cuptiActivityEnable)(kind) == CUPTI_SUCCESS && enabled;
  }
  active = true;
  owner = getpid();
  if (pthread_t thread{}; start_own_thread(thread, flush_regularly, nullptr))
    pthread_detach(thread);
  std::atexit([] { stop_flushing(); });
  return enabled;
}

void note_command(uint32_t correlation) {
  noted_commands[correlation % noted_commands.size()].store(correlation, std::memory_order_relaxed);
}

void note_own_call(uint32_t correlation) {
  own_commands[correlation % own_commands.size()].store(correlation, std::memory_order_relaxed);
}

void flush_activity() {
  // No lock: this runs inside the driver, which the flushing thread may be waiting for.
  if (getpid() == owner && active.load()) CUPTI(cuptiActivityFlushAll)(0);
}

void stop_activity() {
  if (!stop_flushing()) return;
  for (const CUpti_ActivityKind kind : kinds) CUPTI(cuptiActivityDisable)(kind);
  promise_zeroed_buffers(0);
}

}  // namespace gputap::inject::cuda
