#pragma once

#include <filesystem>
#include <string>

namespace gputap::view {

// The overview and one picture of the whole timeline, as a page that needs no server.
std::string html_report(const std::filesystem::path& trace);

}  // namespace gputap::view
