// What a report says in words, wherever it is shown.
#pragma once

#include "analysis/time/report.h"

namespace gputap::analysis {

// "1,204 calls, 300 launches (41.2 ms on the device), 2 transfers".
std::string report_headline(const Report& report);
// All that a reader must know before trusting the figures.
std::vector<std::string> report_problems(const Report& report);
// With the place that cost most.
std::string finding_text(const Finding& finding);
// Empty if all was recorded.
std::string scope_text(const trace::Scope& scope);
// "host to device".
std::string transfer_name(model::Work kind);

}  // namespace gputap::analysis
