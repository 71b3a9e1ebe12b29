// HIP's side of inspecting launches.
#pragma once

#include "inject/hip/launch_list.h"

namespace gputap::inject::hip {

// Null unless the launch is inspected, in which case `inspect_after` must follow.
Inspection* inspect_before(const Launch& launch, Blob arguments, Word command);
void inspect_after(Inspection& inspection, const Launch& launch, bool launched);

}  // namespace gputap::inject::hip
