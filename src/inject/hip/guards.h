// Guard zones and poison for HIP's memory.
#pragma once

#include "inject/hazards/watch.h"
#include "inject/hip/timing.h"

namespace gputap::inject::hip {

// With no stream, it uses one of its own.
void prepare(void* memory, size_t size, const hipStream_t* stream, const OwnCalls& calls);

template <typename Real, typename... Rest>
hipError_t allocate_guarded(Real real, void** out, size_t size, Rest... rest) {
  const hipStream_t* stream = nullptr;
  [[maybe_unused]] const auto take = [&](const auto& argument) {
    if constexpr (std::is_same_v<decltype(argument), const hipStream_t&>) stream = &argument;
  };
  (take(rest), ...);
  const size_t guarded = guarded_size(size);
  if (guarded == size || is_any_stream_captured()) return real(out, size, rest...);
  {
    const OwnCalls own_calls;  // The failure of the larger request is not the program's.
    if (real(out, guarded, rest...) == hipSuccess) {
      prepare(*out, size, stream, own_calls);
      return hipSuccess;
    }
  }
  return real(out, size, rest...);
}

}  // namespace gputap::inject::hip
