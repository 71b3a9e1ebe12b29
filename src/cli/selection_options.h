// Choosing a part of a trace on the command line, for `show` and `export`.
#pragma once

#include "analysis/processes.h"
#include "cli/verb.h"

namespace gputap::cli {

struct SelectionOptions {
  std::vector<std::string> kernels;
  std::string launches;
  std::vector<std::string> functions;
  std::vector<std::string> ranges;
  std::vector<std::string> pids;
  std::string ranks;
  std::string time;

  bool operator==(const SelectionOptions&) const = default;
  void add_to(std::vector<Option>& options, const char* launch_names = "-l,--launches");
  // Throws Error for what it cannot read or find.
  analysis::TracePart part_of(model::Trace& trace) const;
};

// "37" or "#37".
uint64_t parse_launch(std::string_view text);

}  // namespace gputap::cli
