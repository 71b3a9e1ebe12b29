// Whether a run is still using a trace, which must then not be replaced.
//
// `gputap run` and each recorder hold a shared lock on the manifest, which the kernel drops however
// they end. With --exec nothing of ours stays alive to hold one, so a claim file names the process.
#pragma once

#include "support/file.h"
#include "trace/directory.h"

namespace gputap::trace {

// Where the file system has no locks, this does nothing.
void lock_shared(const File& manifest);
// The trace's manifest, locked. Closed if there is none.
File hold(const fs::path& trace);
// Marks the trace as in use for as long as this process lives, across exec.
void hold_across_exec(const fs::path& trace);

// A lock held through `manifest` itself does not count.
bool is_in_use(const fs::path& trace, const File& manifest);

}  // namespace gputap::trace
