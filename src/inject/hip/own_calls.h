// Keeps our own HIP calls out of what hipGetLastError tells the program.
#pragma once

#include "inject/core/process.h"
#include "inject/hip/api.h"

namespace gputap::inject::hip {

// Up to ROCm 6 each call overwrites the last error; later, only a failure does. In both, this puts
// back the error that outlives a successful call. So use it only just before the program's call,
// or after one that succeeded.
class OwnCalls {
 public:
  OwnCalls();
  // After a call of the program's that may have failed, with the last error as it left it.
  explicit OwnCalls(hipError_t error) : OwnCalls() { error_ = error; }
  OwnCalls(const OwnCalls&) = delete;
  ~OwnCalls();

  // The thread's current device. Negative if HIP does not work; make no calls then.
  int device() const { return device_; }

 private:
  KeepErrno keep_errno_;
  int device_ = -1;
  hipError_t error_ = hipSuccess;
};

hipError_t get_last_error(hipError_t (*real)());
hipError_t peek_at_last_error(hipError_t (*real)());

}  // namespace gputap::inject::hip
