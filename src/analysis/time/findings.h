// The few things that are worth changing in a program.
#pragma once

#include <map>
#include <vector>

#include "analysis/time/causes.h"

namespace gputap::analysis {

struct Report;

// What each process adds to.
struct Evidence {
  std::map<NamedBlame, Cost> costs;
  std::map<std::string, int64_t> host_functions;  // Sampled while a device waited for host code.
  bool is_sampled = false;
};

struct Finding {
  Cause cause{};
  Cost cost;  // The time at stake.
  std::string summary;
  std::string function;  // This and `site` are of the place that cost most.
  std::string site;
  bool is_before_site = false;
  std::string advice;
  std::vector<std::pair<std::string, int64_t>> host_functions;
};

// The largest first.
std::vector<Finding> make_findings(const Evidence& evidence, const Report& report);

}  // namespace gputap::analysis
