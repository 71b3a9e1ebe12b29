#include "inject/hip/own_calls.h"

#include "generated/hip/real.h"

namespace gputap::inject::hip {
namespace {

// The program's last error, where a call of ours overwrote it. HIP has no call to restore it.
constinit thread_local hipError_t displaced __attribute__((tls_model("initial-exec"))) = hipSuccess;

}  // namespace

OwnCalls::OwnCalls() {
  if (real::hipGetDevice()(&device_) == hipSuccess) {
    error_ = real::hipPeekAtLastError()();
  } else {
    device_ = -1;
  }
}

OwnCalls::~OwnCalls() {
  if (device_ < 0) return;
  if (real::hipPeekAtLastError()() != error_) {
    (void)real::hipGetLastError()();
    if (error_ != hipSuccess) displaced = error_;
  }
  // Peeking at an error makes it the last call's status, which hipExtGetLastError reads.
  if (error_ != hipSuccess) (void)real::hipGetDevice()(&device_);
}

hipError_t get_last_error(hipError_t (*real)()) {
  const hipError_t error = peek_at_last_error(real);
  displaced = hipSuccess;
  return error;
}

hipError_t peek_at_last_error(hipError_t (*real)()) {
  const hipError_t error = real();
  return error != hipSuccess ? error : displaced;
}

}  // namespace gputap::inject::hip
