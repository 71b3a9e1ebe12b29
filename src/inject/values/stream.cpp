#include "inject/values/stream.h"

namespace gputap::inject {
namespace {

constexpr Word timeout_seconds = 10;
constexpr size_t window_bytes = 32 * wire::piece_bytes;

// Waiting again for a stream that is still stuck would add the full timeout to every launch.
constinit HandleMap<std::atomic<bool>> stuck_streams;

}  // namespace

bool StreamDevice::settle(Word extra_seconds) {
  std::atomic<bool>* stuck = stuck_streams.find_or_add(stream_);
  const bool ended =
      wait_at_most(stuck != nullptr && stuck->load() ? 0 : timeout_seconds + extra_seconds,
                   [this] { return !is_busy(); });
  if (stuck != nullptr) stuck->store(!ended);
  return ended;  // After a fault, it is the reads that fail.
}

bool StreamDevice::read(const Source& source, ByteSink& sink) {
  LocalArray<char> window;
  if (!window.resize(std::min(window_bytes, source.region.size))) return false;
  for (Word start = 0; start < source.region.size; start += window_bytes) {
    const size_t size = std::min(window_bytes, source.region.size - start);
    if (!copy_out(window.begin(), static_cast<const char*>(source.handle) + start, size) ||
        !sink.take(start, window.begin(), size)) {
      return false;
    }
  }
  return true;
}

}  // namespace gputap::inject
