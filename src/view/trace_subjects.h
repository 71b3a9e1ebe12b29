#pragma once

#include "view/launch_answers.h"

namespace gputap::view {

// For one trace, or for two to compare. Throws Error for a path that is no trace.
std::vector<Subject> trace_subjects(const std::vector<std::filesystem::path>& paths,
                                    const ValueOptions& options);

}  // namespace gputap::view
