// Making output without replacing anything.
#pragma once

#include <filesystem>
#include <functional>

namespace gputap::cli {

// The first free one of NAME, NAME-2, ...
std::filesystem::path unused_name(const std::string& name);

// The output is made under another name, so a failure or a signal leaves nothing half written.
void publish(std::filesystem::path path,
             const std::function<void(const std::filesystem::path&)>& write);

}  // namespace gputap::cli
