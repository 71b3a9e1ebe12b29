// The kernels of a command buffer are examined only together, so no one of them can be blamed.
#pragma once

#include "model/playback.h"

namespace gputap::analysis {

struct SuspectLaunch {
  uint64_t launch = 0;
  std::string kernel;
};

// The call's launches that can write to a buffer in which it left a new NaN or infinity.
std::vector<SuspectLaunch> suspects_in(const model::Call& call, const model::Objects& objects,
                                       bool allows_infinity);

}  // namespace gputap::analysis
