#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace gputap::replay {

// Runs `work` in a fresh child process, since a kernel can crash the one that it runs in. Each line
// that the child sends goes to `receive` here. What the child prints goes to standard error.
// Returns the child's wait status.
using Send = std::function<void(const std::string& line)>;
int run_isolated(const std::function<void(const Send&)>& work,
                 const std::function<void(std::string_view)>& receive);

}  // namespace gputap::replay
