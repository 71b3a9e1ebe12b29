// Choosing a part of a trace on the command line, for `show` and `export`.
#pragma once

#include "analysis/filter.h"
#include "cli/verb.h"
#include "model/playback.h"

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
  // These throw Error for what they cannot read or find.
  analysis::Filter filter() const;
  std::vector<trace::ProcessFiles> processes(const model::Trace& trace) const;
};

// "37" or "#37".
uint64_t parse_launch(std::string_view text);

// Hands each process to `play`, and then tells `say` what its trace lacks.
void play_each(model::Trace& trace, const std::vector<trace::ProcessFiles>& processes,
               const std::function<void(model::Playback&)>& play,
               const std::function<void(std::string_view)>& say);

}  // namespace gputap::cli
