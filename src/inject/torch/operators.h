// Follows PyTorch's operators through the callbacks that its profiler uses too.
#pragma once

#include <link.h>

#include "wire/record.h"

namespace gputap::inject::torch {

// Has each library looked at as it starts.
void note_loaded_object(const dl_phdr_info& object);

// The label of the thread's innermost operator, which stands for its name and site throughout the
// trace. Zero outside any.
wire::Word current_operator();
// That operator's site, which in the backward pass is the forward line.
wire::Word current_operator_site();

}  // namespace gputap::inject::torch
