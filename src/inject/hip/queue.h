#pragma once

#include "inject/hip/own_calls.h"
#include "inject/values/stream.h"

namespace gputap::inject::hip {

void note_work_on(hipStream_t stream, int device, bool is_collective);
// One that waits for no other, on the current device. Null if it cannot be made.
hipStream_t own_stream(int device);
void device_resetting(int device);

// A stream of the current device.
class Queue final : public StreamDevice {
 public:
  Queue(hipStream_t stream, const OwnCalls& calls) : Queue(stream, calls.device()) {}
  Queue(hipStream_t stream, int device) : StreamDevice(stream, device), stream_(stream) {}

 private:
  Word query(const void* stream) override;
  bool copy(void* to, const void* from, size_t size) override;
  std::atomic<ScanKernelState>* kernel_state() override;
  bool load() override;
  bool reaches(const Source& source) override;
  Scratch allocate(size_t size) override;
  bool launch(const Source& data, const ScanJob& job, Word pieces, const Scratch& copy,
              const Scratch& results) override;

  hipStream_t stream_;
};

}  // namespace gputap::inject::hip
