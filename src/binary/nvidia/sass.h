#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace gputap::binary::nvidia {

// Instructions by the name of their section, then by address.
using Sass = std::map<std::string, std::map<uint64_t, std::string>, std::less<>>;

// Has nvdisasm list the functions with these symbol indices. Throws Error if it is missing or
// fails.
Sass disassemble_sass(std::string_view cubin, const std::vector<size_t>& symbols);

}  // namespace gputap::binary::nvidia
