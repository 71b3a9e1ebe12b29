// What a report says of a job's ranks and hosts, and of what was left out of the trace on purpose.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "analysis/report.h"

namespace gputap::cli {

// Nothing for a trace of one rank on one host.
void print_ranks(const analysis::Report& report);
void add_ranks_json(const analysis::Report& report, nlohmann::ordered_json& out);

// "recorded only: ranks 0-3; from 2.00 s on". Empty if all was.
std::string scope_text(const trace::Scope& scope);

}  // namespace gputap::cli
