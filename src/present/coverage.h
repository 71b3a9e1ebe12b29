#pragma once

#include "analysis/coverage.h"
#include "present/json.h"

namespace gputap::present {

// The lines that end a verdict. Empty if nothing was passed over.
std::string coverage_text(const analysis::Coverage& coverage, bool has_finding);
// The value of `unchecked`.
Json coverage_json(const analysis::Coverage& coverage);

}  // namespace gputap::present
