#include "cli/selection_options.h"

#include "support/error.h"
#include "support/text.h"

namespace gputap::cli {

void SelectionOptions::add_to(std::vector<Option>& options, const char* launch_names) {
  options.insert(options.end(),
                 {{"-k,--kernel", "PATTERN", "Launches of these kernels", &kernels},
                  {launch_names, "RANGE",
                   "These launches, as in 10-20; with --kernel, that kernel's own", &launches},
                  {"-f,--function", "PATTERN", "Calls to these functions", &functions},
                  {"-r,--range", "PATTERN", "Only inside these NVTX or ROCTX ranges", &ranges},
                  {"-p,--process,--pid", "PID", "Only this process", &pids},
                  {"--ranks", "RANGE", "Only these ranks of a cluster job, as in 0-3", &ranks},
                  {"--time", "RANGE", "Only this time since the start, as in 1.5s-2s", &time}});
}

analysis::TracePart SelectionOptions::part_of(model::Trace& trace) const {
  analysis::Filter filter{kernels, analysis::parse_ranges(launches, "--launches"), functions,
                          ranges};
  if (!time.empty()) filter.time = analysis::parse_time_range(time, "--time");
  return {trace, filter, analysis::chosen_processes(trace, pids, ranks)};
}

uint64_t parse_launch(std::string_view text) {
  if (text.empty()) throw Error("name a launch with --launch N; 'gputap show' numbers them");
  const auto number = parse_number<uint64_t>(text.substr(text.starts_with('#') ? 1 : 0));
  if (number.value_or(0) == 0)
    throw Error("cannot read '--launch {}'; launches count from 1", text);
  return *number;
}

}  // namespace gputap::cli
