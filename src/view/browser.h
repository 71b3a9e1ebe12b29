#pragma once

#include <string>

namespace gputap::view {

bool has_browser();
// It warns if the browser cannot be started.
void open_browser(std::string address);

}  // namespace gputap::view
