// Names each torch.nn.Module by where its caller holds it, as named_modules() does.
#pragma once

#include "inject/core/containers.h"
#include "inject/python/memo.h"

namespace gputap::inject::python {

enum class Gil { take, if_held };

extern constinit Deaths module_deaths;

// The id of the last module's path, given those whose calls are on the stack, outermost first. Zero
// if there are none, or one is new and the GIL is not to be had. A checkpoint that `is_recomputed`
// starts in the middle of the model, and gets the path that it had in the forward pass.
Word module_path(const Array<Word>& modules, bool is_recomputed, Gil gil);

}  // namespace gputap::inject::python
