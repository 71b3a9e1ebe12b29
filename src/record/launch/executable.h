#pragma once

#include <filesystem>
#include <string>

namespace gputap::record {

// The file that a shell would run for this name. Throws SystemError.
std::filesystem::path find_executable(const std::string& name);

// Why nothing can be preloaded into this program, or empty if it can.
std::string why_untraceable(const std::filesystem::path& executable);

// Whether the program itself holds CUDA kernels or links to CUDA's libraries.
bool is_built_for_cuda(const std::filesystem::path& executable);

}  // namespace gputap::record
