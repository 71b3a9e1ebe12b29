// Follows PyTorch's operators through the callbacks that its profiler uses too.
#pragma once

#include <link.h>

#include "inject/values/tensor.h"
#include "wire/record.h"

namespace gputap::inject::torch {

// Has each library looked at as it starts.
void note_loaded_object(const dl_phdr_info& object);

// The label of the thread's innermost operator, which stands for its name and site throughout the
// trace. Zero outside any.
wire::Word current_operator();
// As wire::may_write_mask says of a label's name.
inline constexpr wire::Word mask_bit = 2;
inline bool may_write_mask(wire::Word label) { return (label & mask_bit) != 0; }
// The innermost operator's site, which in the backward pass is the forward line.
wire::Word current_operator_site();
// The same, but zero unless that operator is PyTorch's own, so that no line lies further in.
wire::Word builtin_operator_site();

// Null unless a running operator was given a tensor that starts there.
const TensorView* operand_at(wire::Word address);

}  // namespace gputap::inject::torch
