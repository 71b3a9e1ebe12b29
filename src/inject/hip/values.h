// HIP's side of inspecting launches.
#pragma once

#include "inject/hip/packed_launch.h"

namespace gputap::inject::hip {

// Null unless the launch is inspected, in which case `inspect_after` must follow.
Inspection* inspect_before(const PackedLaunch& launch, Word command);
void inspect_after(Inspection& inspection, const PackedLaunch& launch, bool launched);

}  // namespace gputap::inject::hip
