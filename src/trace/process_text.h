#pragma once

#include "trace/process_reader.h"

namespace gputap::trace {

// "process 4242 (saxpy)", with its rank if it has one.
std::string process_name(const ProcessInfo& info);
// "SIGKILL", or "signal 40".
std::string signal_name(int signal);
// Sentences on what a process's trace lacks, and on an early end.
std::vector<std::string> problems(const ProcessInfo& info, const Integrity& integrity);

}  // namespace gputap::trace
