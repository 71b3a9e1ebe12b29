#pragma once

#include "analysis/time/hotspots.h"

namespace gputap::cli {

void print_hotspots(const std::vector<analysis::HotFunction>& functions,
                    const model::SampledProfile& profile, size_t top);
void print_hotspots_json(const std::vector<analysis::HotFunction>& functions);

}  // namespace gputap::cli
