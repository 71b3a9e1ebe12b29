// Where the waves stalled. Every list leaves out what never ran, and is sorted by falling stall.
#pragma once

#include <map>
#include <span>
#include <string>

#include "model/instruction_profile.h"

namespace gputap::att {

// A process's costs, summed over its dispatches.
struct ProcessProfile {
  std::string name;  // Empty for a lone process.
  model::InstructionProfile profile;
};

struct KernelSummary {
  std::string name;
  std::string symbol;
  std::string process;
  uint64_t code_object = 0;
  model::InstructionCost cost;
  std::vector<model::ProfiledInstruction> instructions;
  // What those wait on. A wait in one function can retire a load of another.
  std::map<model::CodeAddress, model::ProfiledInstruction> waited;
  std::vector<model::LineCost> lines;
  std::vector<model::LineCost> inclusive_lines;
  std::vector<model::LineCost> calling_lines;  // Those of them that code was inlined at.
};

struct Summary {
  std::vector<KernelSummary> kernels;
};

Summary summarize(std::span<const ProcessProfile> processes);

}  // namespace gputap::att
