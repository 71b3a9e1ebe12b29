// The first launch or operator at which the values of two runs diverge.
#pragma once

#include "analysis/values/alignment.h"
#include "analysis/values/buffer_diff.h"
#include "analysis/values/operator_divergence.h"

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
  int64_t time = 0;  // In the first run.
};

struct DivergenceSearch {
  std::array<std::string, 2> traces;
  Tolerance tolerance;
  // At most one of these is set.
  std::optional<Divergence> first;
  std::optional<OperatorDivergence> first_operator;
  uint64_t operator_pairs = 0;
  uint64_t pairs = 0;
  uint64_t buffers = 0;
  std::vector<std::string> idle_filters;  // Sentences on those that match nothing.
  Coverage coverage;                      // Of what was paired, only up to the divergence.

  bool has_finding() const { return first || first_operator; }
};

// Throws Error if there is nothing to compare, though both runs are whole.
DivergenceSearch find_divergence(model::Trace& first, model::Trace& second,
                                 const Tolerance& tolerance, const std::vector<std::string>& types);

}  // namespace gputap::analysis
