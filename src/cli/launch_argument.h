// Choosing one launch on the command line.
#pragma once

#include "cli/verb.h"
#include "model/launch_reader.h"

namespace gputap::cli {

struct LaunchOptions {
  std::string launch;
  std::string process;

  void add_to(std::vector<Option>& options);
  // The process that has the launch; of several, the one that has its data. Throws Error.
  trace::ProcessFiles find_process(model::Trace& trace) const;
  uint64_t number() const;
};

std::vector<trace::ProcessFiles> chosen_processes(const model::Trace& trace,
                                                  const std::vector<std::string>& pids);

}  // namespace gputap::cli
