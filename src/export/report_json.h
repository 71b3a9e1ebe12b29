#pragma once

#include <nlohmann/json_fwd.hpp>

#include "analysis/report.h"

namespace gputap::exporting {

nlohmann::ordered_json report_json(const analysis::Report& report);

}  // namespace gputap::exporting
