#include <fmt/format.h>

#include <csignal>

#include "cli/print.h"
#include "cli/recording.h"
#include "cli/shared_options.h"
#include "present/check.h"
#include "support/error.h"
#include "support/text.h"
#include "trace/roster.h"

namespace gputap::cli {
namespace {

struct CheckOptions {
  std::string trace;
  RecordingOptions recording;
  bool json = false;
};

analysis::NanSearch search_in(model::Trace trace, const CheckOptions& settings) {
  return analysis::find_first_nan(trace, settings.recording.types,
                                  settings.recording.allows_infinity);
}

// One rank of a job may well launch nothing. The last to end can tell if none did.
bool peers_may_launch(const Recorded& recorded, const CheckOptions& settings) {
  return recorded.shared_as && (trace::Roster(trace::Directory(recorded.path)).awaits_runs() ||
                                search_in(model::Trace(recorded.path), settings).launches != 0);
}

void say_whose_verdict(const Recorded& recorded) {
  notify(fmt::format(
      "this verdict covers only {}; once all have ended, 'gputap check {}' covers the job",
      recorded.rank ? fmt::format("rank {}", *recorded.rank) : "this command",
      printable(shell_text({recorded.path}))));
}

// `recorded` is empty unless the command was run just now.
int answer(const CheckOptions& settings, const std::string& path, const Recorded& recorded = {}) {
  analysis::NanSearch search = search_in(model::Trace(path, recorded.shared_as), settings);
  if (recorded.outcome.failure[0] != '\0') search.coverage.add(recorded.outcome.failure.data());
  if (search.launches == 0 && search.coverage.is_complete() &&
      !peers_may_launch(recorded, settings)) {
    throw Error("{}; see 'gputap report {}' for its kernels",
                search.idle_filters.empty() ? "no launch was checked"
                                            : fmt::to_string(fmt::join(search.idle_filters, "; ")),
                path);
  }
  std::ranges::for_each(search.idle_filters, notify);
  settings.json ? print_json(present::check_json(search))
                : print(present::check_text(search, path));
  if (!settings.json && search.first && search.first->output.nans == 0)
    notify("if infinities are intended, look for NaNs only with --allow-inf");
  if (recorded.shared_as) say_whose_verdict(recorded);
  return analysis::verdict_status(search.first.has_value(), search.coverage);
}

int check(CheckOptions& settings) {
  RecordingOptions& options = settings.recording;
  if (options.command.empty()) {
    if (!options.kernels.empty() || !options.launches.empty() || !options.output.empty()) {
      throw Error("--kernel, --launches and -o go with a command; a trace is checked whole");
    }
    return answer(settings, choose_trace(settings.trace));
  }
  options.mode = wire::Inspection::check;
  options.standard_output =
      settings.json ? RecordingOptions::Output::ours : RecordingOptions::Output::shared;
  const Recorded recorded = record_command(options);
  const sigset_t none{};
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (recorded.path.empty()) return exit_error;
  if (const std::string why = why_nothing_was_recorded(recorded);
      !why.empty() && !peers_may_launch(recorded, settings))
    throw Error("{}", why);
  return answer(settings, recorded.path, recorded);
}

}  // namespace

Verb check_verb() {
  const auto settings = std::make_shared<CheckOptions>();
  Verb verb{"check",
            "Find the first launch that wrote a NaN or an infinity",
            "gputap check -- ./solver --steps 1000",
            {trace_option(settings->trace),
             json_option(settings->json),
             {"--allow-inf", "", "Take infinities as intended, and look for NaNs only",
              &settings->recording.allows_infinity}},
            [settings] { return check(*settings); },
            &settings->recording.command,
            true};
  settings->recording.add_to(verb.options);
  return verb;
}

}  // namespace gputap::cli
