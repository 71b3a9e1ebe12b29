#pragma once

#include "inject/hip/own_calls.h"
#include "inject/values/stream.h"

namespace gputap::inject::hip {

void note_work_on(hipStream_t stream, int device, bool is_collective);
void device_resetting(int device);

// A stream of the current device.
class Queue final : public StreamDevice {
 public:
  Queue(hipStream_t stream, const OwnCalls& calls) : Queue(stream, calls.device()) {}
  Queue(hipStream_t stream, int device) : StreamDevice(stream, device), stream_(stream) {}

 private:
  bool is_busy(const void* stream) override;
  bool copy_out(void* host, const void* device, size_t size) override;

  hipStream_t stream_;
};

}  // namespace gputap::inject::hip
