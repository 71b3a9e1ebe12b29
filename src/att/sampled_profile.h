#pragma once

#include <filesystem>

#include "model/sampled_profile.h"

namespace gputap::att {

// The cycles of the kernels that match any of the patterns, or of all, in the form that `hot`
// ranks.
model::SampledProfile read_thread_traces(const std::filesystem::path& folder,
                                         const std::vector<std::string>& patterns);

}  // namespace gputap::att
