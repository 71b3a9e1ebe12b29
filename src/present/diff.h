#pragma once

#include "analysis/values/divergence.h"
#include "present/json.h"

namespace gputap::present {

std::string diff_text(const analysis::DivergenceSearch& search);
Json diff_json(const analysis::DivergenceSearch& search);
// What was not compared, and why.
std::vector<std::string> diff_warnings(const analysis::DivergenceSearch& search);

}  // namespace gputap::present
