#include "cli/recording.h"
#include "cli/report_output.h"
#include "record/command.h"
#include "record/daemon.h"
#include "support/error.h"
#include "support/text.h"
#include "wire/session.h"

namespace gputap::cli {
namespace {

// Reading back more calls than this would hold the prompt up.
constexpr uint64_t most_calls_summarized = 20'000'000;

struct Settings {
  RecordingOptions recording;
  bool values = false;
  bool capture = false;
};

// Nothing here may change the command's status.
void summarize(const Recorded& recorded) try {
  if (const std::string why = why_nothing_was_recorded(recorded); !why.empty()) return notify(why);
  if (recorded.outcome.calls > most_calls_summarized) {
    notify(count_text(recorded.outcome.calls, "call"));
  } else {
    model::Trace trace(recorded.path);
    const analysis::Report report = analysis::make_report(trace);
    notify(report_headline(report));
    std::vector<std::string> problems = report_problems(report);
    problems.resize(std::min<size_t>(problems.size(), 8));
    std::ranges::for_each(problems, notify);
  }
  notify(fmt::format("next: gputap report {}", printable(shell_text({recorded.path}))));
} catch (const std::exception& error) {
  notify(error.what());
}

int run(Settings& settings) {
  RecordingOptions& options = settings.recording;
  if (options.command.empty())
    throw Error("there is no command to run; try 'gputap run -- PROGRAM ARGUMENTS...'");
  if (settings.values) options.mode = wire::Inspection::values;
  if (settings.capture) options.mode = wire::Inspection::capture;
  const Recorded recorded = record_command(options);
  if (!options.quiet && !recorded.path.empty()) summarize(recorded);
  record::Command::end_like(recorded.status);
}

}  // namespace

Verb run_verb() {
  const auto settings = std::make_shared<Settings>();
  Verb verb{
      "run",
      "Record a command",
      "gputap run -o saxpy.gputap -- ./saxpy 4096",
      {{"-q,--quiet", "", "Print no summary", &settings->recording.quiet},
       {"--live", "", "List calls on standard error as they happen", &settings->recording.live},
       {"--sample", "[=HZ]", "Sample the stacks of all threads, by default 249 times a second",
        &settings->recording.sample_rate},
       {"--sample-gpu", "", "Sample the instructions of kernels on NVIDIA GPUs, for hot",
        &settings->recording.samples_gpu},
       {"--values", "", "Sum up each buffer argument before and after each launch",
        &settings->values},
       {"--capture", "", "Keep their whole contents too, for diff, replay and export",
        &settings->capture}},
      [settings] { return run(*settings); },
      &settings->recording.command};
  settings->recording.add_to(verb.options);
  settings->recording.apis.add_to(verb.options);
  return verb;
}

Verb record_one_verb() {
  return {wire::lone_recorder_verb, "", "", {}, [] {
            record::record_one();
            return 0;
          }};
}

}  // namespace gputap::cli
