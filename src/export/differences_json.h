#pragma once

#include <nlohmann/json_fwd.hpp>

#include "analysis/values/divergence.h"

namespace gputap::exporting {

// Without `is_counted`, only the first is known.
nlohmann::ordered_json differences_json(const std::string& argument,
                                        const analysis::Differences& differences, bool is_counted);
nlohmann::ordered_json divergence_json(const analysis::Divergence& divergence);

}  // namespace gputap::exporting
