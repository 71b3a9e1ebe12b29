#pragma once

#include "analysis/time/run_comparison.h"

namespace gputap::cli {

void print_regressions(const analysis::Regressions& result, bool all);
void print_regressions_json(const analysis::Regressions& result, size_t runs_before,
                            size_t runs_after);

}  // namespace gputap::cli
