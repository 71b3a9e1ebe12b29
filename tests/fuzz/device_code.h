#pragma once

#include "binary/c_table.h"
#include "binary/listing.h"
#include "binary/signature.h"
#include "target.h"

namespace gputap::fuzz {

// As a trace's reader looks for one kernel, and as `gputap kernels` lists them all.
inline void read_device_code(std::string_view input, const std::filesystem::path& file) {
  binary::SignatureFinder().find({.symbol = "_Z5scaleiPf4Pair", .code = input, .target = "sm_90"});
  binary::write_c_table(stdout, binary::list_kernels(file), "input");
}

}  // namespace gputap::fuzz
