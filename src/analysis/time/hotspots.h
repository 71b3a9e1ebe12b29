// Which functions, lines and instructions cost the time. Every list has the hottest first.
#pragma once

#include "model/sampled_profile.h"
#include "model/trace.h"

namespace gputap::analysis {

struct Heat {
  uint64_t weight = 0;  // Samples or, in a thread trace, cycles.
  uint64_t hits = 0;
  model::StallReasons stalls;
};

struct HotInstruction {
  Heat heat;
  const model::ProfiledInstruction* instruction = nullptr;
};

struct HotCaller {
  Heat heat;
  model::SourceLine source;
};

struct HotLine {
  Heat heat;
  model::SourceLine source;  // Empty for the instructions that have none.
  std::vector<HotInstruction> instructions;
  // For a line of another file: the lines in the function's own file that it was inlined at.
  std::vector<HotCaller> callers;
};

struct HotFunction {
  Heat heat;
  std::string name;
  const model::ProfiledFunction* function = nullptr;
  std::vector<HotLine> lines;
  // From 1, hottest first, where different code has this name. Otherwise 0.
  size_t copy = 0;
};

// The samples of the functions and kernels that match any of the patterns, or of all.
model::SampledProfile read_samples(model::Trace& trace, const std::vector<std::string>& patterns);

// It leaves out what was never hit, and points into `profile`.
std::vector<HotFunction> rank_hotspots(const model::SampledProfile& profile);

}  // namespace gputap::analysis
