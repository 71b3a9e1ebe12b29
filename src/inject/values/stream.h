#pragma once

#include "inject/values/inspection.h"

namespace gputap::inject {

// A CUDA or HIP stream. Neither can copy to ordinary memory without waiting, so a launch that stays
// busy is left uninspected.
class StreamDevice : public Device {
 public:
  bool settle(Word extra_seconds) final;
  bool read(const Source& source, ByteSink& sink) final;

 protected:
  explicit StreamDevice(const void* stream) : stream_(stream) {}
  ~StreamDevice() = default;

  virtual bool is_busy() = 0;
  // Returns once the bytes have arrived.
  virtual bool copy_out(void* host, const void* device, size_t size) = 0;

 private:
  const void* stream_;
};

}  // namespace gputap::inject
