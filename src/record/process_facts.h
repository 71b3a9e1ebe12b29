#pragma once

#include "trace/directory.h"

namespace gputap::record {

// What /proc tells of a process on this host. What it will not tell stays empty.
trace::ProcessInfo describe_process(const trace::ProcessFiles& files);

}  // namespace gputap::record
