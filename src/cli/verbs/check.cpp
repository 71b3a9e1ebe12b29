#include <fmt/format.h>

#include <csignal>

#include "cli/print.h"
#include "cli/recording.h"
#include "cli/shared_options.h"
#include "present/check.h"
#include "support/error.h"

namespace gputap::cli {
namespace {

struct CheckOptions {
  std::string trace;
  RecordingOptions recording;
  bool json = false;
};

// `failure` is why recording stopped, if it did.
int answer(const CheckOptions& settings, const std::string& path, std::string_view failure = "") {
  model::Trace trace(path);
  analysis::NanSearch search =
      analysis::find_first_nan(trace, settings.recording.types, settings.recording.allows_infinity);
  if (!failure.empty()) search.coverage.add(std::string(failure));
  if (search.launches == 0 && search.coverage.is_complete()) {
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
  if (const std::string why = why_nothing_was_recorded(recorded); !why.empty())
    throw Error("{}", why);
  return answer(settings, recorded.path, recorded.outcome.failure.data());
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
