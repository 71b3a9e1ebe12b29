#pragma once

#include "trace/metadata.h"

namespace gputap::record {

// What /proc tells of a process on this host. What it will not tell stays empty.
trace::ProcessInfo describe_process(int64_t pid);

}  // namespace gputap::record
