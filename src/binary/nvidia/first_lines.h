#pragma once

#include <unordered_map>

#include "binary/declaration.h"
#include "binary/elf_image.h"

namespace gputap::binary::nvidia {

// The source line of each function's first instruction, by symbol. libdw cannot give it: in a cubin
// every function starts at address 0, and only a relocation tells whose rows are whose.
std::unordered_map<std::string_view, SourceLocation> first_lines(const ElfImage& cubin);

}  // namespace gputap::binary::nvidia
