#pragma once

#include "analysis/values/inspected_run.h"

namespace gputap::analysis {

// For each process of the first run, its partner among the second's, if it has one. Partners have
// the same rank, if both have one, and a kernel or an operator in common. The most alike in their
// commands, and then in their launches and operators, are paired first.
std::vector<std::optional<size_t>> pair_processes(const InspectedRun& first,
                                                  const InspectedRun& second);

}  // namespace gputap::analysis
