// Choosing among a trace's processes. These throw Error for a choice that finds nothing.
#pragma once

#include "analysis/filter.h"
#include "model/playback.h"

namespace gputap::analysis {

// Empty `pids` and `ranks` choose all.
std::vector<trace::ProcessFiles> chosen_processes(const model::Trace& trace,
                                                  const std::vector<std::string>& pids,
                                                  const std::string& ranks = "");
// If several have a launch with this number, the one that has its data.
trace::ProcessFiles process_with_launch(model::Trace& trace,
                                        const std::vector<trace::ProcessFiles>& processes,
                                        uint64_t number);
trace::ProcessFiles process_with_operator(model::Trace& trace,
                                          const std::vector<trace::ProcessFiles>& processes,
                                          uint64_t number);

struct TracePart {
  model::Trace& trace;
  Filter filter;
  std::vector<trace::ProcessFiles> processes;

  // Hands each process to `play`, which returns whether it found anything that the filter chooses.
  // `warn` is told what the trace lacks, and if nothing was found.
  void play_each(const std::function<bool(model::Playback&)>& play,
                 const std::function<void(std::string_view)>& warn) const;
};

}  // namespace gputap::analysis
