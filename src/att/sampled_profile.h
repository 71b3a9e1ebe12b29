#pragma once

#include <filesystem>

#include "att/code.h"
#include "model/sampled_profile.h"

namespace gputap::att {

// The cycles of the kernels that match any of the patterns, or of all, in the form that `hot`
// ranks.
model::SampledProfile read_thread_traces(const std::filesystem::path& folder,
                                         const std::vector<std::string>& patterns,
                                         const LoadBases& load_bases);

}  // namespace gputap::att
