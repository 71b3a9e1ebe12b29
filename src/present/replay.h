#pragma once

#include "analysis/values/replay_result.h"
#include "present/json.h"

namespace gputap::present {

// `edit` names the edited kernel, as the subject of a sentence.
std::string replay_text(const analysis::ReplayedLaunch& launch, const std::string& edit);
Json replay_json(const analysis::ReplayedLaunch& launch);

// For `replay --all`. The text only counts them.
std::string replays_text(const std::vector<analysis::ReplayedLaunch>& launches);
Json replays_json(const std::vector<analysis::ReplayedLaunch>& launches);

}  // namespace gputap::present
