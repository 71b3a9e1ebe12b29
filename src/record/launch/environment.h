#pragma once

#include <map>
#include <string>

#include "record/recorder/recorder.h"

namespace gputap::record {

using Variables = std::map<std::string, std::string>;

// The variables that must change, and no others, for a command to be traced, with `tracers` for
// further libraries.
Variables tracing_variables(const Session& session,
                            const std::vector<std::filesystem::path>& tracers = {});

// The set variables that choose devices or change how GPU runtimes behave.
Variables relevant_variables();

std::filesystem::path injected_library();

}  // namespace gputap::record
