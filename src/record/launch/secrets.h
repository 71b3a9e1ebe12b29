#pragma once

#include "record/launch/job.h"

namespace gputap::record {

// The command as a trace may keep it. A variable whose name says that it is secret gives way to
// "$NAME", both where its value has been put in and in a word such as "NAME=VALUE".
std::vector<std::string> without_secrets(std::vector<std::string> command,
                                         const Environment& environment);

}  // namespace gputap::record
