#pragma once

#include "cli/selection_options.h"

namespace gputap::cli {

struct ExportRequest {
  std::string trace;
  std::string format;
  std::string output;
  SelectionOptions selection;
  std::vector<std::string> types;
};

}  // namespace gputap::cli
