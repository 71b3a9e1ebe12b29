// Blocked threads, stalled collectives and the first rank to fail.
#pragma once

#include "analysis/failures/job_failure.h"
#include "present/json.h"

namespace gputap::present {

// What is wrong with each process and where it stands, with the cause of a job's failure first.
std::vector<std::string> process_problems(const analysis::Report& report);

Json blocked_json(const analysis::Blocked& blocked);
Json stalls_json(const analysis::Report& report);
Json first_failure_json(const analysis::Report& report);

}  // namespace gputap::present
