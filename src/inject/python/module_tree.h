// Which torch.nn.Module holds which, and which are alive. All but `is_module` need the GIL.
#pragma once

#include "inject/python/api.h"

namespace gputap::inject::python {

// A module also counts as dead when its path may have changed.
extern constinit Deaths module_deaths;

bool is_module(Word object, Gil gil);

struct Descendant {
  Word module;
  size_t parent = 0;  // Its place in the list.
  Word name = 0;
};
using Descendants = Array<Descendant>;

void add_children(Descendants& found, size_t parent);
// Lists `top` and what it holds, nearest first, until it meets `wanted`. Returns its place, or
// zero.
size_t search_below(Word top, Word wanted, Descendants& found);
// The module that a wrapper of torch.compile stands for, or else this one.
Word uncompiled(Word module);
bool is_compiled_wrapper(Word module);

// Has its death counted. Returns a weak reference that is not the caller's own, or zero.
Word watch_module(Word module);

// Modules by a number. It keeps none alive.
class ModuleTable {
 public:
  Word find(Word key) const;  // Zero if it has died.
  void keep(Word key, Word module);
  void erase(Word key);

 private:
  Word dict_ = 0;
};

// Deleting a module from a container renumbers the others, so its death has them named again.
void note_holder(Word module, Word holder);

}  // namespace gputap::inject::python
