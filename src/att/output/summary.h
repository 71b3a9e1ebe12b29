#pragma once

#include <span>
#include <string>

#include "model/instruction_profile.h"

namespace gputap::att {

// A process's costs, summed over its dispatches.
struct ProcessProfile {
  std::string name;  // Empty for a lone process.
  model::InstructionProfile profile;
};

// For each kernel, the `top` instructions and source lines that stall most, with the memory
// operations under each wait.
std::string summary_text(std::span<const ProcessProfile> processes, size_t top);

// Every executed instruction and line, in the same order.
std::string summary_json(std::span<const ProcessProfile> processes, const std::string& output);

}  // namespace gputap::att
