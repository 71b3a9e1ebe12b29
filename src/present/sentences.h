// Phrases that several outputs share.
#pragma once

#include "analysis/time/report.h"

namespace gputap::present {

// "1,204 calls, 300 launches (41.2 ms on the device), 2 transfers".
std::string report_headline(const analysis::Report& report);
// All that a reader must know before trusting the figures.
std::vector<std::string> report_problems(const analysis::Report& report);
// Empty if all was recorded.
std::string scope_text(const trace::Scope& scope);
inline std::string at_site(const std::string& site) { return site.empty() ? "" : " at " + site; }
// "aten::log at model.py:42 in blocks.3.mlp".
std::string operator_text(const std::string& name, const model::Site& site);
// "host to device".
std::string transfer_name(model::Work kind);

}  // namespace gputap::present
