#pragma once

#include "analysis/time/hotspots.h"

namespace gputap::present {

struct HotText {
  std::string text;
  std::vector<std::string> advice;  // For the functions in it that have no line information.
};

HotText hot_text(const std::vector<analysis::HotFunction>& functions,
                 const model::SampledProfile& profile, bool all);
// As text, since there may be a row for each instruction of a program.
std::string hot_json(const std::vector<analysis::HotFunction>& functions);

}  // namespace gputap::present
