#pragma once

#include "record/launch/job.h"

namespace gputap::record {

// The command as it may be stored. The value of a variable with a secret-looking name is replaced
// by
// "$NAME", both where a shell has expanded it and in a word such as "NAME=VALUE".
std::vector<std::string> without_secrets(std::vector<std::string> command,
                                         const Environment& environment);

}  // namespace gputap::record
