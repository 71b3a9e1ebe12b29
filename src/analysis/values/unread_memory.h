#pragma once

#include "model/launch_data.h"

namespace gputap::analysis {

// Memory that a launch could reach, and that its record says was not read.
struct UnreadMemory {
  std::string name;  // As in "the memory that x points to".
  bool may_be_output = true;
};

std::vector<UnreadMemory> unread_memory(const model::LaunchData& data);

}  // namespace gputap::analysis
