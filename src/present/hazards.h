#pragma once

#include "analysis/hazards/hazards.h"
#include "present/json.h"

namespace gputap::present {

// What `check --for` prints, with what the search for NaNs found.
std::string hazards_text(const analysis::HazardSearch& search, const analysis::NanSearch& nans,
                         const std::string& trace);
Json hazards_json(const analysis::HazardSearch& search, const analysis::NanSearch& nans,
                  bool keeps_going);

}  // namespace gputap::present
