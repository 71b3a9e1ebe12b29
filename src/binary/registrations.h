#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>

#include "binary/elf_image.h"

namespace gputap::binary {

// A template or static kernel has one address for each source file that has it.
using Registrations = std::unordered_map<std::string_view, std::vector<uint64_t>>;

// The host addresses under which a linked x86-64 program registers each device symbol, read from
// its calls of __cudaRegisterFunction and __hipRegisterFunction. Nothing else pairs the two in a
// stripped file, or for a lambda, whose name differs between host and device.
Registrations registered_kernels(const ElfImage& host);

}  // namespace gputap::binary
