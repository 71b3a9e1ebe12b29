#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "binary/kernel.h"

namespace gputap::binary {

struct SourceLocation {
  std::string file{};
  uint32_t line = 0;
  // The file's size and time of change, in seconds, when it was compiled; 0 where not recorded.
  uint64_t file_size = 0;
  uint64_t file_time = 0;
};

// What one witness other than the device code says of a kernel's parameters. A name may be empty,
// a type's size may be 0 for unknown, and there are no offsets.
struct Declaration {
  std::vector<Parameter> parameters{};
  SourceLocation location{};
};

// Whether the count, and each size that is stated, are those of the device code.
bool fits(const std::vector<Parameter>& declared, const Kernel& kernel);

// Gives parameters that have no name the declared one. The members of a pack, which share a name,
// become "values[0]", "values[1]" and so on.
void take_names(Kernel& kernel, const std::vector<Parameter>& declared);

// Replaces each type with the declared one, unless that is unknown or has another size.
void take_types(Kernel& kernel, const std::vector<Parameter>& declared);

}  // namespace gputap::binary
