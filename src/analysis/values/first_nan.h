// The first launch or operator that wrote a NaN or an infinity, or that handed a NaN on to the
// host.
#pragma once

#include "analysis/coverage.h"
#include "analysis/values/nan_finding.h"

namespace gputap::analysis {

struct NanSearch {
  bool allows_infinity = false;
  std::optional<NanFinding> first;
  std::optional<std::vector<NanFinding>> findings{};  // All places, if that was asked for.
  uint64_t operators = 0;                             // Those that were examined whole.
  uint64_t launches = 0;  // Those that were examined, in whole or in part.
  uint64_t whole_launches = 0;
  size_t process_count = 0;
  Coverage coverage;  // Of launches, only up to each process's first finding.
  std::vector<std::string> idle_filters;
};

// Throws Error if the trace does not have the values to answer with.
NanSearch find_first_nan(model::Trace& trace, const std::vector<std::string>& types,
                         bool allows_infinity, bool keeps_going = false);

}  // namespace gputap::analysis
