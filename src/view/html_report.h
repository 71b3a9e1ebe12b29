#pragma once

#include "model/trace.h"

namespace gputap::view {

// The overview and one picture of the whole timeline, as a page that needs no server.
std::string html_report(const model::Trace& trace);

}  // namespace gputap::view
