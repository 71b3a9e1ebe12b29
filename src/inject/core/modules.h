// The executable and the shared libraries of this process.
#pragma once

#include <link.h>

#include "wire/record.h"

namespace gputap::inject {

struct LoadedObject {
  wire::Word start;  // Zero, as is `end`, if no object holds the address.
  wire::Word end;
  dl_phdr_info info;
};
LoadedObject object_at(wire::Word address);

// By order of loading, the executable first. False past the last.
bool nth_object(size_t position, dl_phdr_info& object);

size_t object_count();

// Makes sure that the trace says which file is loaded at this address.
void record_module(wire::Word address);

}  // namespace gputap::inject
