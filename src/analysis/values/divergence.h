// The first launch at which the values of two runs diverge.
#pragma once

#include "analysis/values/alignment.h"
#include "analysis/values/buffer_diff.h"

namespace gputap::analysis {

struct Divergence {
  std::array<trace::ProcessInfo, 2> processes;
  std::array<uint64_t, 2> launches{};
  std::array<std::string, 2> sites;
  model::KernelIdentity kernel;
  std::vector<ArgumentDifference> outputs;
  std::vector<ArgumentDifference> inputs;
  bool inputs_are_identical = false;  // Not merely within the tolerance.
  // Buffers that were uninitialized in both runs, with different contents.
  std::vector<std::string> uninitialized{};
};

struct DivergenceSearch {
  std::array<std::string, 2> traces;
  Tolerance tolerance;
  std::optional<Divergence> first;
  uint64_t pairs = 0;
  uint64_t buffers = 0;
  std::vector<std::string> idle_filters;  // Sentences on those that match nothing.
  Coverage coverage;                      // Of what was paired, only up to the divergence.
};

// Throws Error if there is nothing to compare, though both runs are whole.
DivergenceSearch find_divergence(model::Trace& first, model::Trace& second,
                                 const Tolerance& tolerance, const std::vector<std::string>& types);

}  // namespace gputap::analysis
