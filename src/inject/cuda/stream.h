#pragma once

#include <cuda.h>

#include "inject/values/stream.h"

namespace gputap::inject::cuda {

int current_device();
void note_work_on(CUstream stream, bool is_collective = false);
// One that waits for no other, in the current context. Null if it cannot be made.
CUstream own_stream();
void context_ending(CUcontext context);

// Of the current context.
class Stream final : public StreamDevice {
 public:
  explicit Stream(CUstream stream);
  Stream(const Stream&) = delete;
  ~Stream();

 private:
  Word query(const void* stream) override;
  bool copy(void* to, const void* from, size_t size) override;
  std::atomic<ScanKernelState>* kernel_state() override;
  bool load() override;
  bool reaches(const Source& source) override;
  Scratch allocate(size_t size) override;
  bool launch(const Source& data, const ScanJob& job, Word pieces, const Scratch& copy,
              const Scratch& results) override;

  CUstream stream_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace gputap::inject::cuda
