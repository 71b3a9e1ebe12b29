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

int answer(const CheckOptions& settings, const std::string& path) {
  model::Trace trace(path);
  const analysis::NanSearch search =
      analysis::find_first_nan(trace, settings.recording.types, settings.recording.allows_infinity);
  std::ranges::for_each(present::check_warnings(search), notify);
  if (!search.first && search.launches == 0)
    throw Error("no launch in {} was checked; see 'gputap report' for its kernels", path);
  settings.json ? print_json(present::check_json(search))
                : print(present::check_text(search, path));
  if (!settings.json && search.first && search.first->output.nans == 0)
    notify("if infinities are intended, look for NaNs only with --allow-inf");
  return search.first ? exit_finding : 0;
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
  const int status = answer(settings, recorded.path);
  if (status != 0 || (recorded.status == 0 && recorded.outcome.failure[0] == '\0')) return status;
  throw Error("{}, so the check may not cover all its work",
              recorded.status != 0 ? "the command failed" : "recording stopped");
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
