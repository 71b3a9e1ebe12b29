// Making a trace, or joining the one that another rank of the job has made.
//
// Ranks on any number of hosts agree through exclusive creation of files alone, which network file
// systems honour. None waits for a lock, and none depends on another's staying alive.
#pragma once

#include "support/file.h"
#include "trace/directory.h"

namespace gputap::trace {

struct Creation {
  Manifest manifest;  // Afterwards the trace's own, which may be another rank's.
  // Job names need not be unique. If this rank has joined the trace before, the job is a new one.
  std::optional<int64_t> rank{};
  bool overwrite = false;
  bool dry_run = false;        // Nothing is written.
  bool job_is_unique = false;  // Otherwise an old trace with its id is taken for an earlier job's.
  File hold{};                 // Afterwards it keeps other runs from replacing the trace.
};

// `path` may be missing, empty, this job's trace or, with `overwrite`, a trace that is not in use.
void create_trace(const fs::path& path, Creation& creation);
// The same in the current directory, under the first such name of NAME.gputap, NAME-2.gputap, ...
fs::path create_fresh_trace(const std::string& name, Creation& creation);

}  // namespace gputap::trace
