#pragma once

#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "att/decode/decoder.h"

namespace gputap::att {

// The files that may hold AMD's decoder, in a colon-separated list of directories.
std::vector<std::filesystem::path> plugin_candidates(std::string_view directories);

// Loads the first of the files that has AMD's released or pre-release interface.
// Throws Error, with each file and why it failed, if none has.
Decoder load_plugin(std::span<const std::filesystem::path> candidates);

}  // namespace gputap::att
