// The first launch that wrote a NaN or an infinity.
#pragma once

#include <set>

#include "analysis/values/origins.h"
#include "model/launch_reader.h"

namespace gputap::analysis {

// The first NaN or infinity in an argument.
struct NonFiniteValue {
  std::string argument;
  std::optional<uint64_t> index;  // Of the element, in a buffer.
  std::string path;               // Within the element.
  bool is_nan = false;
  uint64_t nans = 0;
  uint64_t infinities = 0;
  std::optional<Origin> origin;  // For an input.
};

struct NanFinding {
  trace::ProcessInfo process;
  int64_t time = 0;
  uint64_t launch = 0;
  std::string kernel;
  std::string site;
  NonFiniteValue output;
  std::vector<NonFiniteValue> inputs;  // Empty if they were all finite.
  bool can_replay = false;
};

struct NanSearch {
  bool allows_infinity = false;
  std::optional<NanFinding> first;
  uint64_t launches = 0;  // Those that were looked at, up to each process's first finding.
  std::map<wire::Skip, uint64_t> skipped;
  uint64_t unfinished = 0;
  std::set<std::string> untyped;  // "kernel:argument", for buffers that could not be checked.
  std::vector<std::pair<trace::ProcessInfo, trace::Integrity>> processes;
};

// Throws Error if the trace does not have the values to answer with.
NanSearch find_first_nan(model::Trace& trace, const std::vector<std::string>& types,
                         bool allows_infinity);

}  // namespace gputap::analysis
