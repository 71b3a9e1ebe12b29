#pragma once

#include "att/conversion.h"
#include "view/answers.h"

namespace gputap::view {

// One for each dispatch: of a ui_output_* folder, of those in a folder, or else of the raw streams
// in it. Throws Error if there is none.
std::vector<Subject> thread_trace_subjects(const std::filesystem::path& folder,
                                           const att::ConversionOptions& options);

}  // namespace gputap::view
