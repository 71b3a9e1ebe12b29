#pragma once

#include "analysis/time/report.h"

namespace gputap::cli {

// How the ranks differ. Nothing for a trace of one rank on one host.
void print_ranks(const analysis::Report& report);

}  // namespace gputap::cli
