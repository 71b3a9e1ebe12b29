// How `diff` and `replay` take a tolerance and print what differs.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "analysis/comparison.h"
#include "cli/verb.h"

namespace gputap::cli {

struct ToleranceOptions {
  std::string relative;
  std::string absolute;

  void add_to(std::vector<Option>& options);
  analysis::Tolerance parse() const;
};

// Without `is_counted`, only the first is known.
nlohmann::ordered_json differences_json(const std::string& argument,
                                        const analysis::Differences& differences, bool is_counted);
// Indented lines for what that returns.
std::string differences_text(const nlohmann::ordered_json& differences);

}  // namespace gputap::cli
