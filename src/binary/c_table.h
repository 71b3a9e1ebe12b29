#pragma once

#include <cstdio>
#include <string_view>

#include "binary/listing.h"

namespace gputap::binary {

// Writes a C file with each kernel's struct of arguments and a table to look kernels up in.
// `file_name` is the last part of the binary's real path, by which the table finds it in a process.
void write_c_table(std::FILE* out, const KernelList& listing, std::string_view file_name);

}  // namespace gputap::binary
