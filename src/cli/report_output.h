#pragma once

#include "analysis/report.h"

namespace gputap::cli {

void print_report(const analysis::Report& report, bool all);
void print_report_json(const analysis::Report& report);

// "1,204 calls, 300 launches (41.2 ms on the device), 2 transfers".
std::string report_headline(const analysis::Report& report);
// All that a reader must know before trusting the figures.
std::vector<std::string> report_problems(const analysis::Report& report);

}  // namespace gputap::cli
