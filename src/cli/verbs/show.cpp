#include "cli/recording.h"
#include "cli/selection_options.h"
#include "cli/trace_argument.h"
#include "export/listing.h"
#include "support/error.h"

namespace gputap::cli {
namespace {

struct ShowOptions {
  std::string trace;
  SelectionOptions selection;
  exporting::ListingStyle style;
};

int show(ShowOptions& settings) {
  const analysis::Filter filter = settings.selection.filter();
  model::Trace trace(choose_trace(settings.trace));
  const std::vector<trace::ProcessFiles> processes = settings.selection.processes(trace);
  settings.style.types = trace.types_with(settings.style.types);
  const model::TypeChoices readable(settings.style.types);
  settings.style.names_process = processes.size() > 1;
  uint64_t lines = 0;
  const auto list = [&](model::Playback& playback) {
    exporting::Listing listing(playback, filter, settings.style, stdout);
    playback.play(listing);
    listing.flush();
    std::fflush(stdout);
    lines += listing.lines();
  };
  play_each(trace, processes, list, notify);
  if (lines == 0)
    notify(processes.empty() ? "the trace holds no calls" : "no call or launch matches");
  return 0;
}

}  // namespace

Verb show_verb() {
  const auto settings = std::make_shared<ShowOptions>();
  Verb verb{
      "show",
      "List calls and launches with their arguments",
      "gputap show --kernel 'sax*' --launches 1-10 saxpy.gputap",
      {trace_option(settings->trace),
       json_option(settings->style.json),
       type_option(settings->style.types),
       {"-t,--timestamps", "", "Start each line with its time in seconds", &settings->style.times},
       {"-a,--all", "", "Print long strings and arrays in full, and the range of each buffer",
        &settings->style.whole_values}},
      [settings] { return show(*settings); }};
  settings->selection.add_to(verb.options);
  return verb;
}

}  // namespace gputap::cli
