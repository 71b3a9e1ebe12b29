#pragma once

#include "analysis/values/divergence.h"
#include "present/json.h"

namespace gputap::present {

std::string diff_text(const analysis::DivergenceSearch& search);
Json diff_json(const analysis::DivergenceSearch& search);

}  // namespace gputap::present
