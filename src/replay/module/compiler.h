#pragma once

#include <filesystem>

#include "model/call.h"

namespace gputap::replay {

// The command that builds an edited source for the recorded code's target. Machine code keeps only
// some of the options that it was built with.
std::vector<std::string> compiler_command(bool is_cuda, const model::KernelCode& recorded,
                                          const std::filesystem::path& source,
                                          const std::filesystem::path& output);

}  // namespace gputap::replay
