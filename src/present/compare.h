#pragma once

#include "analysis/time/run_comparison.h"
#include "present/json.h"

namespace gputap::present {

std::string compare_text(const analysis::RunComparison& result, bool all);
Json compare_json(const analysis::RunComparison& result);

}  // namespace gputap::present
