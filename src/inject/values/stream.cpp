#include "inject/values/stream.h"
#include "wire/stream_status.h"

namespace gputap::inject {
namespace {

constexpr Word timeout_seconds = 10;
// A GPU idles from its kernel's end until we notice.
constexpr Word gpu_awake_ns = 1'000'000;
constexpr size_t window_bytes = 32 * wire::piece_bytes;

// Waiting again for a stream that is still stuck would add the full timeout to every launch.
constinit HandleMap<std::atomic<bool>> stuck_streams;

struct UsedStream {
  const void* stream;
  int device;
  bool ends_with_collective;
};
// Held while one is queried, so that it is not destroyed meanwhile.
constinit pthread_mutex_t used_streams_mutex = PTHREAD_MUTEX_INITIALIZER;
constinit Array<UsedStream> used_streams;
constinit thread_local UsedStream last_used __attribute__((tls_model("initial-exec"))) = {};
constinit thread_local Word devices_driven __attribute__((tls_model("initial-exec"))) = 0;  // Bits.

template <typename Predicate>
void forget_streams_if(Predicate predicate) {
  const Lock lock(used_streams_mutex);
  used_streams.resize(std::remove_if(used_streams.begin(), used_streams.end(), predicate) -
                      used_streams.begin());
}

template <typename Predicate>
bool wait_unless_stuck(const void* key, Word extra_seconds, Predicate is_done) {
  std::atomic<bool>* stuck = stuck_streams.find_or_add(key);
  const bool ended =
      wait_at_most(stuck != nullptr && stuck->load() ? 0 : timeout_seconds + extra_seconds, is_done,
                   gpu_awake_ns);
  if (stuck != nullptr) stuck->store(!ended);
  return ended;
}

}  // namespace

bool is_collective(std::string_view symbol) {
  return std::ranges::any_of(
      std::array{"ncclKernel", "ncclDevKernel", "ncclSym", "rccl_main_kernel", "mscclKernel"},
      [symbol](const char* name) { return symbol.find(name) != std::string_view::npos; });
}

void device_driven(int device) { devices_driven |= device >= 0 ? Word{1} << device % 64 : 0; }

void stream_given_work(const void* stream, int device, bool is_collective) {
  device_driven(device);
  last_used = {stream, device, is_collective};
  const Lock lock(used_streams_mutex);
  for (UsedStream& used : used_streams) {
    if (used.stream != stream || used.device != device) continue;
    used = last_used;
    return;
  }
  used_streams.append(last_used);
}

void forget_stream(const void* stream) {
  forget_streams_if([stream](const UsedStream& used) { return used.stream == stream; });
}

void forget_streams_of(int device) {
  forget_streams_if([device](const UsedStream& used) { return used.device == device; });
}

bool StreamDevice::is_busy(const void* stream) {
  const Word status = query(stream);
  has_faulted_ |= wire::is_stream_fault(status);
  return status == wire::stream_not_ready;
}

bool StreamDevice::settle(Word extra_seconds) {
  // Within a graph. The collective's other half may be in the graph that this thread launches next.
  if (last_used.ends_with_collective && last_used.stream == stream_ &&
      last_used.device == device_) {
    if (!std::has_single_bit(devices_driven) && is_busy(stream_)) return false;
    stream_given_work(stream_, device_);
  }
  return wait_unless_stuck(stream_key(stream_, device_), extra_seconds,
                           [this] { return !is_busy(stream_); });
}

StreamDevice::Busy StreamDevice::poll_streams() {
  Busy busy = Busy::no;
  const Lock lock(used_streams_mutex);
  for (const UsedStream& used : used_streams) {
    if (used.device != device_ || !is_busy(used.stream)) continue;
    if (!used.ends_with_collective || used.stream == last_used.stream) return Busy::yes;
    busy = Busy::with_collectives;
  }
  return busy;
}

// Loading code waits for all the device's kernels, of which one may be waiting for the host.
bool StreamDevice::may_load_now() { return poll_streams() == Busy::no; }

bool StreamDevice::upload(const Scratch& to, const void* bytes, size_t size) {
  return copy(to.handle, bytes, size);
}

bool StreamDevice::download(const Scratch& from, Word offset, void* bytes, size_t size) {
  return copy(bytes, static_cast<const char*>(from.handle) + offset, size);
}

bool StreamDevice::poison_block(const Allocation& block, uint32_t tag) {
  return wait_unless_stuck(&used_streams, 0, [this] { return poll_streams() != Busy::yes; }) &&
         poll_streams() == Busy::no && write_poison(*this, block, tag);
}

TensorScan StreamDevice::scan_tensor(const TensorView& tensor, TensorDetail detail) {
  const bool is_behind_collective = last_used.ends_with_collective && last_used.device == device_;
  if (is_behind_collective && poll_streams() == Busy::yes) return {wire::Skip::collective};
  if (!wait_unless_stuck(stream_, 0, [this] { return poll_streams() != Busy::yes; }))
    return {wire::Skip::device_busy};
  const Word extent = tensor.rows().extent();
  const Source source{{.kind = wire::Region::Kind::address, .size = extent},
                      const_cast<void*>(tensor.address)};
  if (is_chosen_for(extent) && reaches(source)) {
    if (const auto scan = scan_tensor_on(*this, source, tensor, detail)) return *scan;
  }
  LocalArray<char> bytes;
  if (!bytes.resize(extent)) return {wire::Skip::out_of_memory};
  if (!copy(bytes.begin(), tensor.address, bytes.size())) return {wire::Skip::unreadable};
  TensorView on_host = tensor;
  on_host.address = bytes.begin();
  return scan_host_tensor(on_host, detail);
}

bool StreamDevice::read(const Source& source, ByteSink& sink) {
  LocalArray<char> window;
  if (!window.resize(std::min(window_bytes, source.region.size))) return false;
  for (Word start = 0; start < source.region.size; start += window_bytes) {
    const size_t size = std::min(window_bytes, source.region.size - start);
    if (!copy(window.begin(), static_cast<const char*>(source.handle) + start, size) ||
        !sink.take(start, window.begin(), size)) {
      return false;
    }
  }
  return true;
}

}  // namespace gputap::inject
