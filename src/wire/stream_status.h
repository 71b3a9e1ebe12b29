// The error codes that CUDA's driver, its runtime and HIP have in common.
#pragma once

#include "wire/record.h"

namespace gputap::wire {

inline constexpr Word stream_not_ready = 600;

// A kernel has failed on the device, and every later call gives the same error.
constexpr bool is_stream_fault(Word status) {
  enum : Word {
    illegal_address = 700,
    launch_timeout = 702,
    failed_assertion = 710,
    stack_error = 714,  // Bad instructions, addresses and jumps follow it.
    launch_failure = 719,
  };
  return status == illegal_address || status == launch_timeout || status == failed_assertion ||
         (status >= stack_error && status <= launch_failure);
}

}  // namespace gputap::wire
