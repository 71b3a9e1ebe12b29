// The parts of the report that say where the time went.
#pragma once

#include "analysis/time/report.h"

namespace gputap::cli {

void print_findings(const analysis::Report& report);
void print_idle_causes(const analysis::Report& report);
void print_host_use(const analysis::Report& report, bool all);

}  // namespace gputap::cli
