#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace gputap::binary {

// A file that debug information names. Nothing if it is missing, or is not plainly source code.
std::optional<std::string> read_source(const std::filesystem::path& file);

}  // namespace gputap::binary
