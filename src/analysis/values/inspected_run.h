// What a recording with values holds for `diff`, and which of its processes go with another's.
#pragma once

#include <set>

#include "analysis/coverage.h"
#include "analysis/filter.h"

namespace gputap::analysis {

// Tells which launches of a process are to be compared. It must be asked about each, in order.
class LaunchChoice {
 public:
  // What the other recording left out on purpose is left out of this one too.
  LaunchChoice(const model::Trace& own, const model::Trace& other);
  LaunchChoice(const LaunchChoice&) = delete;

  bool wants(const model::DeviceWork& launch);

 private:
  std::array<Filter, 2> filters_;
  std::array<Selection, 2> selections_{Selection(filters_[0]), Selection(filters_[1])};
};

bool was_inspected(const model::DeviceWork& launch);
// Work without a call is then the user's choice.
bool leaves_out_calls(const model::Trace& trace);

// The chosen launches of a process that have their data.
struct InspectedProcess {
  trace::ProcessFiles files;
  trace::ProcessInfo info{};
  // By a kernel's short name, and then by its code.
  std::map<std::string, std::map<model::Word, int64_t>> counts{};
  std::map<uint32_t, int64_t> thread_counts{};

  bool is_threaded() const { return thread_counts.size() > 1; }
  int64_t launch_count() const;
};

struct InspectedRun {
  // Throws Error if it has no values.
  InspectedRun(model::Trace& trace, const model::Trace& other,
               const std::vector<std::string>& types);

  model::Trace& trace;
  const model::Trace& other;
  const std::vector<std::string>& types;
  std::vector<InspectedProcess> processes;  // Those that have such launches, by rank.
  std::vector<std::string> idle_filters;
  Coverage coverage;  // What the recording lacks.
};

}  // namespace gputap::analysis
