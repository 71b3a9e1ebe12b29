#pragma once

#include <nlohmann/json_fwd.hpp>

#include "analysis/time/report.h"

namespace gputap::exporting {

nlohmann::ordered_json report_json(const analysis::Report& report);

}  // namespace gputap::exporting
