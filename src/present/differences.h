// How an argument differs between two runs, for `diff` and `replay`.
#pragma once

#include "analysis/values/buffer_diff.h"
#include "present/json.h"

namespace gputap::present {

// Indented lines.
std::string difference_text(const analysis::ArgumentDifference& argument);
Json difference_json(const analysis::ArgumentDifference& argument);

}  // namespace gputap::present
