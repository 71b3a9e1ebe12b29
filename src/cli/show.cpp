#include <set>

#include "cli/launch_argument.h"
#include "cli/recording.h"
#include "cli/trace_argument.h"
#include "export/listing.h"
#include "support/error.h"
#include "support/text.h"

namespace gputap::cli {
namespace {

struct Settings {
  std::string trace;
  analysis::Filter filter;
  std::string launches;
  std::string time;
  std::vector<std::string> pids;
  exporting::ListingStyle style;
};

int show(Settings& settings) {
  settings.filter.launches = analysis::parse_ranges(settings.launches, "--launches");
  if (!settings.time.empty())
    settings.filter.time = analysis::parse_time_range(settings.time, "--time");
  model::Trace trace(choose_trace(settings.trace));
  const std::vector<trace::ProcessFiles> processes = chosen_processes(trace, settings.pids);
  settings.style.types = trace.types_with(settings.style.types);
  const model::TypeChoices readable(settings.style.types);
  settings.style.names_process = processes.size() > 1;
  uint64_t lines = 0;
  std::set<std::string> said;
  const auto say_once = [&](const std::string& message) {
    if (said.insert(message).second) notify(message);
  };
  for (const trace::ProcessFiles& files : processes) {
    model::Playback playback(trace, files, {.names_arguments = true});
    exporting::Listing listing(playback, settings.filter, settings.style, stdout);
    playback.play(listing);
    listing.flush();
    std::fflush(stdout);
    lines += listing.lines();
    std::ranges::for_each(problems(playback.info(), playback.integrity()), notify);
    for (const std::string& notice : playback.catalog().notices) say_once(printable(notice));
    for (const std::string& advice : playback.catalog().compiled_kernels.advice())
      say_once(printable(advice));
  }
  if (lines == 0)
    notify(processes.empty() ? "the trace holds no calls" : "no call or launch matches");
  return 0;
}

}  // namespace

Verb show_verb() {
  const auto settings = std::make_shared<Settings>();
  return {
      "show",
      "List calls and launches with their arguments",
      "gputap show --kernel 'sax*' --launches 1-10 saxpy.gputap",
      {trace_option(settings->trace),
       json_option(settings->style.json),
       type_option(settings->style.types),
       {"-k,--kernel", "PATTERN", "Launches of these kernels", &settings->filter.kernels},
       {"-l,--launches", "RANGE", "These launches, as in 10-20; with --kernel, that kernel's own",
        &settings->launches},
       {"-f,--function", "PATTERN", "Calls to these functions", &settings->filter.functions},
       {"-r,--range", "PATTERN", "Only inside these NVTX or ROCTX ranges",
        &settings->filter.ranges},
       {"-p,--process,--pid", "PID", "Only this process", &settings->pids},
       {"--time", "RANGE", "Only this time since the start, as in 1.5s-2s", &settings->time},
       {"-t,--timestamps", "", "Start each line with its time in seconds", &settings->style.times},
       {"-a,--all", "", "Print long strings and arrays in full, and the range of each buffer",
        &settings->style.whole_values}},
      [settings] { return show(*settings); }};
}

}  // namespace gputap::cli
