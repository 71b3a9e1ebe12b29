// CUDA's and HIP's streams.
#pragma once

#include <string_view>

#include "inject/hazards/prepared.h"
#include "inject/values/inspection.h"
#include "inject/values/tensor.h"

namespace gputap::inject {

// Each device has default streams of its own, under the same small handles.
inline const void* stream_key(const void* stream, int device) {
  constexpr Word reserved_handles = 16;
  return word(stream) < reserved_handles
             ? reinterpret_cast<const void*>(word(stream) + reserved_handles * device)
             : stream;
}

// A kernel of NCCL or RCCL. It cannot end before its launch has returned: only then does the
// library start its network thread, or launch on the next device.
bool is_collective(std::string_view symbol);

// While values are inspected, these keep the list of streams that have been used.
void stream_given_work(const void* stream, int device, bool is_collective = false);
// The thread has put work for it in a graph.
void device_driven(int device);
// Before it is destroyed or captured, after which it must not be queried.
void forget_stream(const void* stream);
void forget_streams_of(int device);

// Neither API can copy to ordinary memory without waiting, so a launch that stays busy is left
// uninspected.
class StreamDevice : public Device, public ScanQueue, public Copier {
 public:
  bool settle(Word extra_seconds) final;
  bool has_faulted() const final { return has_faulted_; }
  bool read(const Source& source, ByteSink& sink) final;
  ScanQueue* scan_queue() final { return this; }
  bool upload(const Scratch& to, const void* bytes, size_t size) final;
  bool download(const Scratch& from, Word offset, void* bytes, size_t size) final;
  bool read_part(const Source& source, Word start, Word size, char* bytes) final {
    return copy(bytes, static_cast<const char*>(source.handle) + start, size);
  }
  // For a stream of our own. A pool does not say on which stream its block was last used.
  bool poison_block(const Allocation& block, uint32_t tag);
  // For a stream of our own. See scan_device_tensor.
  TensorScan scan_tensor(const TensorView& tensor, TensorDetail detail);

 protected:
  // The device must be the thread's current one.
  StreamDevice(const void* stream, int device) : stream_(stream), device_(device) {}
  ~StreamDevice() = default;

  virtual Word query(const void* stream) = 0;
  int device() const { return device_; }

  // Of our own pool of device memory, so much is kept from launch to launch.
  static constexpr uint64_t kept_pool_bytes = 256 << 20;

 private:
  enum class Busy { no, with_collectives, yes };
  bool is_busy(const void* stream);
  Busy poll_streams();
  bool may_load_now() final;

  const void* stream_;
  int device_;
  bool has_faulted_ = false;
};

}  // namespace gputap::inject
