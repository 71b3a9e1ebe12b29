#pragma once

#include "analysis/values/first_nan.h"
#include "present/json.h"

namespace gputap::present {

std::string check_text(const analysis::NanSearch& search, const std::string& trace);
Json check_json(const analysis::NanSearch& search);

}  // namespace gputap::present
