#pragma once

#include "analysis/values/textures.h"
#include "model/launch_data.h"

namespace gputap::analysis {

// Memory that a launch could reach, and that its record says was not read.
struct UnreadMemory {
  std::string name;  // As in "the memory that x points to".
  bool may_be_output = true;
  bool is_variables = false;
};

std::vector<UnreadMemory> unread_memory(const model::LaunchData& data);

// A reason for each thing that the launch can write and that is never read, so that no record tells
// of it: a program's global variables, and surface objects.
std::vector<std::string> unreadable_outputs(const model::DeviceWork& launch,
                                            const TextureObjects& surfaces, bool only_floats);

}  // namespace gputap::analysis
