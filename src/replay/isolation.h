#pragma once

#include <functional>

#include "analysis/values/replay_result.h"

namespace gputap::replay {

using OnLaunch = std::function<void(analysis::ReplayedLaunch)>;

// Runs `work` in a fresh child process, since a kernel can crash the one that it runs in. What the
// child sends goes to `receive` here, and what it prints goes to standard error. Returns the
// child's wait status.
int run_isolated(const std::function<void(const OnLaunch& send)>& work, const OnLaunch& receive);

}  // namespace gputap::replay
