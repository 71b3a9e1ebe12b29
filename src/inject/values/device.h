// What an API must provide for its launches' data to be inspected.
#pragma once

#include "inject/core/writer.h"
#include "inject/values/shape.h"
#include "wire/values.h"

namespace gputap::inject {

struct Source {
  wire::Region region;
  void*
      handle;  // The API's own, for a buffer or an image; otherwise the address of the first byte.
  wire::Layout layout;
  BlobSource detail;
  const wire::PointerPlan* plan;  // Where it is null, the region's kind decides.
  // Where it has a rank, only these elements of the layout are summarized. The region begins with
  // the first. Its digest and its contents cover the gaps too, as a replay needs them in place.
  Shape shape{};

  // An argument needs a type once it changes. Other memory of unknown type, which the user cannot
  // name, and types that only may hide floats need one if what was written would not be finite.
  bool is_probed() const {
    return plan != nullptr && plan->may_hide_floats != 0 &&
           (layout.stride != 0 || !region.is_argument());
  }
  Rows rows() const {
    return shape.rank != 0 && layout.stride != 0 ? Rows::in_memory(shape, layout.stride) : Rows{};
  }
};

class ByteSink {
 public:
  virtual bool take(Word start, const char* bytes, size_t size) = 0;

 protected:
  ~ByteSink() = default;
};

class ScanQueue;

// The queue of one launch.
class Device {
 public:
  // Waits for the enqueued work, with a timeout: the work may depend on the program's next call.
  virtual bool settle(Word extra_seconds) = 0;
  // After `settle`. Whether a kernel has faulted, so that the device can do no more.
  virtual bool has_faulted() const { return false; }
  // After `settle`. Gives the sink all of the source in order, in multiples of wire::piece_bytes.
  virtual bool read(const Source& source, ByteSink& sink) = 0;
  // After `settle`. `start` counts from the source's handle, whatever its region says.
  virtual bool read_part(const Source& source, Word start, Word size, char* bytes) = 0;
  // Instead of `settle` and `read`: enqueues a copy of the source, and does not wait.
  virtual bool read_later(const Source& /*source*/, char* /*bytes*/) { return false; }
  // After `settle`. Null if its memory can only be read.
  virtual ScanQueue* scan_queue() { return nullptr; }
  // After `settle`. While this number is the same, so are the source's bytes. Zero if not known.
  virtual Word version(const Source& /*source*/) { return 0; }

 protected:
  ~Device() = default;
};

// Polls, more and more slowly, until `is_done` or for about that long. It does not sleep for the
// first `awake_ns`: the shortest sleep takes over 50 microseconds.
template <typename Predicate>
bool wait_at_most(Word seconds, Predicate is_done, Word awake_ns = 50'000) {
  const Word start = wire::clock_ns();
  while (!is_done()) {
    const Word waited = wire::clock_ns() - start;
    if (waited > seconds * 1'000'000'000) return false;
    // On a busy machine a yield costs a whole time slice, and short kernels end sooner than this.
    if (waited < 10'000) continue;
    const timespec pause{0, static_cast<long>(std::min<Word>(waited / 16, 5'000'000))};
    waited < awake_ns ? sched_yield() : nanosleep(&pause, nullptr);
  }
  return true;
}

}  // namespace gputap::inject
