// The shapes, strides and types of an operator's tensors.
#pragma once

#include "inject/torch/library.h"

namespace gputap::inject::torch {

// An id for the tensors among `values`, which the trace then has; zero if there are none. The names
// come from `schema`, if there is one. `scratch` is the thread's own.
Word record_shapes(BoxedList values, Schema schema, Word name_digest, Array<Word>& scratch);

}  // namespace gputap::inject::torch
