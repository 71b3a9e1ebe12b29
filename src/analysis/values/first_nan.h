// The first launch that wrote a NaN or an infinity, or that handed a NaN on to the host.
#pragma once

#include "analysis/coverage.h"
#include "analysis/values/origins.h"

namespace gputap::analysis {

// The first NaN or infinity in an argument.
struct NonFiniteValue {
  std::string argument;
  std::optional<uint64_t> index;  // Of the element, in a buffer.
  std::string path;               // Within the element.
  bool is_nan = false;
  uint64_t nans = 0;
  uint64_t infinities = 0;
  std::optional<Origin> origin;  // For one that was there before the launch.
};

// `position` is in bytes.
NonFiniteValue describe_non_finite(std::string name, const model::Element& element,
                                   const wire::NonFinite& found, uint64_t position);

// Work on another queue that could write the same element while a launch ran.
struct Rival {
  uint64_t launch = 0;  // Zero for a transfer.
  std::string name;     // Of the kernel or the call.
};

struct NanFinding {
  trace::ProcessInfo process;
  int64_t time = 0;
  uint64_t launch = 0;
  std::string kernel;
  std::string site;
  NonFiniteValue output;
  std::vector<NonFiniteValue> inputs{};       // Those that were not finite.
  std::vector<std::string> unknown_inputs{};  // Those that could not be examined.
  bool can_replay = false;
  // Set for a NaN that the launch left as it was: the call by which the host got it. That has no
  // function where the host needs none.
  std::optional<Origin> download{};
  std::optional<Rival> rival{};
};

struct NanSearch {
  bool allows_infinity = false;
  std::optional<NanFinding> first;
  uint64_t launches = 0;  // Those that were examined, in whole or in part.
  uint64_t whole_launches = 0;
  size_t process_count = 0;
  Coverage coverage;  // Of launches, only up to each process's first finding.
  std::vector<std::string> idle_filters;
};

// Throws Error if the trace does not have the values to answer with.
NanSearch find_first_nan(model::Trace& trace, const std::vector<std::string>& types,
                         bool allows_infinity);

}  // namespace gputap::analysis
