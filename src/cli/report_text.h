#pragma once

#include "analysis/time/report.h"

namespace gputap::cli {

void print_report(const analysis::Report& report, bool all);

}  // namespace gputap::cli
