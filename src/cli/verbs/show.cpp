#include "cli/shared_options.h"
#include "present/listing.h"

namespace gputap::cli {
namespace {

struct ShowOptions {
  std::string trace;
  SelectionOptions selection;
  present::ListingStyle style;
};

int show(const ShowOptions& settings) {
  model::Trace trace(choose_trace(settings.trace));
  present::list_part(settings.selection.part_of(trace), settings.style, stdout);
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
       {"--stacks", "", "Print the call stack under each call site", &settings->style.stacks},
       {"-a,--all", "", "Print values in full, buffers' min and max, and inner operators",
        &settings->style.whole_values}},
      [settings] { return show(*settings); }};
  settings->selection.add_to(verb.options);
  return verb;
}

}  // namespace gputap::cli
