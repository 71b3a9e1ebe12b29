#pragma once

#include "analysis/memory/memory_use.h"
#include "present/json.h"

namespace gputap::present {

std::string memory_text(const std::vector<analysis::ProcessMemory>& processes, bool all);
Json memory_json(const std::vector<analysis::ProcessMemory>& processes);

// For the report: what failed, and who held the most.
std::string out_of_memory_line(const analysis::MemoryFailure& failure);
Json memory_failure_json(const std::optional<analysis::MemoryFailure>& failure);

}  // namespace gputap::present
