#pragma once

#include "support/file.h"
#include "trace/metadata.h"

namespace gputap::record {

// What /proc tells of a process on this host. What it will not tell stays empty.
struct ProcessFacts {
  trace::ProcessInfo info;
  int64_t job_size = 0;  // As `ranks_to_expect` gives it.
};
ProcessFacts describe_process(int64_t pid);

// In a PID namespace that has not mounted its own /proc, the numbers there are the outer ones.
std::optional<int64_t> pid_in_proc(const File& pidfd);

}  // namespace gputap::record
