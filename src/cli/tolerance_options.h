#pragma once

#include "analysis/values/buffer_diff.h"
#include "cli/verb.h"

namespace gputap::cli {

struct ToleranceOptions {
  std::string relative;
  std::string absolute;

  void add_to(std::vector<Option>& options);
  analysis::Tolerance parse() const;
};

}  // namespace gputap::cli
