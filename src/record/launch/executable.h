#pragma once

#include <filesystem>
#include <string>

namespace gputap::record {

// The file that a shell would run for this name. Throws SystemError.
std::filesystem::path find_executable(const std::string& name);

// Why nothing can be preloaded into this program, or empty if it can.
std::string why_untraceable(const std::filesystem::path& executable);

}  // namespace gputap::record
