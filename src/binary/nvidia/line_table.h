// libdw cannot read a cubin's lines: every function starts at address 0, and only a relocation
// tells whose rows are whose.
#pragma once

#include <map>
#include <unordered_map>

#include "binary/declaration.h"
#include "binary/elf_image.h"

namespace gputap::binary::nvidia {

// The source line of each function's first instruction, by symbol.
std::unordered_map<std::string_view, SourceLocation> first_lines(const ElfImage& cubin);

// The source of one code section from each address on: innermost first, with inlined frames.
std::map<uint64_t, std::vector<SourceLocation>> section_lines(const ElfImage& cubin,
                                                              size_t section);

}  // namespace gputap::binary::nvidia
