// How `diff` and `replay` take a tolerance and print what differs.
#pragma once

#include "cli/verb.h"
#include "export/differences_json.h"

namespace gputap::cli {

struct ToleranceOptions {
  std::string relative;
  std::string absolute;

  void add_to(std::vector<Option>& options);
  analysis::Tolerance parse() const;
};

// Indented lines for what `differences_json` returns.
std::string differences_text(const nlohmann::ordered_json& differences);

}  // namespace gputap::cli
