// Names each torch.nn.Module by where its model holds it, as named_modules() does.
#pragma once

#include "inject/python/module_tree.h"

namespace gputap::inject::python {

// The id of the last module's path, given those that are running, outermost first. Zero if there
// are none, or one is new and the GIL is not to be had.
Word module_path(const Array<Word>& modules, Gil gil);

}  // namespace gputap::inject::python
