#include <set>

#include "cli/listing.h"
#include "cli/trace_argument.h"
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
  ListingStyle style;
};

std::vector<trace::ProcessFiles> chosen_processes(const model::Trace& trace,
                                                  const std::vector<std::string>& pids) {
  std::vector<trace::ProcessFiles> processes = trace.directory().processes();
  const auto pid_text = [](const trace::ProcessFiles& files) { return std::to_string(files.pid); };
  for (const std::string& pid : pids) {
    if (std::ranges::count(processes, pid, pid_text) > 0) continue;
    throw Error("{} has no process {}; 'gputap report' lists them",
                trace.directory().path().string(), pid);
  }
  std::erase_if(processes, [&](const trace::ProcessFiles& files) {
    return !pids.empty() && std::ranges::count(pids, pid_text(files)) == 0;
  });
  return processes;
}

int show(Settings& settings) {
  settings.filter.launches = analysis::parse_ranges(settings.launches, "--launches");
  if (!settings.time.empty())
    settings.filter.time = analysis::parse_time_range(settings.time, "--time");
  model::Trace trace(choose_trace(settings.trace));
  const std::vector<trace::ProcessFiles> processes = chosen_processes(trace, settings.pids);
  settings.style.names_process = processes.size() > 1;
  uint64_t lines = 0;
  std::set<std::string> said;
  const auto say_once = [&](const std::string& message) {
    if (said.insert(message).second) notify(message);
  };
  for (const trace::ProcessFiles& files : processes) {
    model::Playback playback(trace, files, {.names_arguments = true});
    Listing listing(playback, settings.filter, settings.style, stdout);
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
       {"-k,--kernel", "PATTERN", "Launches of these kernels", &settings->filter.kernels},
       {"-l,--launches", "RANGE", "These launches, as in 10-20; with --kernel, that kernel's own",
        &settings->launches},
       {"-f,--function", "PATTERN", "Calls to these functions", &settings->filter.functions},
       {"-r,--range", "PATTERN", "Only inside these NVTX or ROCTX ranges",
        &settings->filter.ranges},
       {"-p,--process,--pid", "PID", "Only this process", &settings->pids},
       {"--time", "RANGE", "Only this time since the start, as in 1.5s-2s", &settings->time},
       {"-t,--timestamps", "", "Start each line with its time in seconds", &settings->style.times},
       {"-a,--all", "", "Print long strings and arrays in full", &settings->style.whole_values}},
      [settings] { return show(*settings); }};
}

}  // namespace gputap::cli
