// Choosing among a trace's processes. These throw Error for a choice that finds nothing.
#pragma once

#include "model/trace.h"

namespace gputap::analysis {

// Empty `pids` and `ranks` choose all.
std::vector<trace::ProcessFiles> chosen_processes(const model::Trace& trace,
                                                  const std::vector<std::string>& pids,
                                                  const std::string& ranks = "");
// If several have a launch with this number, the one that has its data.
trace::ProcessFiles process_with_launch(model::Trace& trace,
                                        const std::vector<trace::ProcessFiles>& processes,
                                        uint64_t number);

}  // namespace gputap::analysis
