#include <sys/wait.h>

#include "cli/live_listing.h"
#include "cli/report_output.h"
#include "cli/verb.h"
#include "record/command.h"
#include "record/daemon.h"
#include "record/executable.h"
#include "support/error.h"
#include "support/text.h"
#include "wire/session.h"

namespace gputap::cli {
namespace {

namespace fs = std::filesystem;

// Reading back more calls than this would hold the prompt up.
constexpr uint64_t most_calls_summarized = 20'000'000;

struct Settings {
  std::string output;
  bool quiet = false;
  bool overwrite = false;
  bool live = false;
  std::vector<std::string> command;
};

// Empty if the disk is full, in which case the command is still worth running.
fs::path create_trace(const Settings& settings, const std::string& key) {
  const trace::Manifest manifest{key.substr(0, wire::session_id_length), settings.command,
                                 static_cast<int64_t>(wire::clock_ns(CLOCK_REALTIME)),
                                 record::relevant_variables()};
  try {
    if (settings.output.empty()) {
      return trace::create_fresh_trace(fs::path(settings.command[0]).filename(), manifest);
    }
    trace::create_trace(settings.output, manifest, settings.overwrite);
    return settings.output;
  } catch (const SystemError& error) {
    if (!error.is_lack_of_space()) throw Error("{}; choose another place with -o", error.what());
    notify(fmt::format("{}; the command runs unrecorded", error.what()));
    return {};
  }
}

void summarize(const fs::path& path, const fs::path& executable, const record::Outcome& outcome) {
  // A process that cannot reach our recorder has had one of its own.
  if (outcome.processes == 0 && trace::Directory(path).processes().empty()) {
    const std::string obstacle = record::why_untraceable(executable);
    return notify("nothing was recorded: " +
                  (obstacle.empty() ? "the command never called a GPU API"
                                    : printable(executable.native()) + ' ' + obstacle));
  }
  if (outcome.calls > most_calls_summarized) {
    notify(count_text(outcome.calls, "call"));
  } else {
    model::Trace trace(path);
    const analysis::Report report = analysis::make_report(trace);
    notify(report_headline(report));
    std::vector<std::string> problems = report_problems(report);
    problems.resize(std::min<size_t>(problems.size(), 8));
    std::ranges::for_each(problems, notify);
  }
  notify(fmt::format("next: gputap report {}", printable(shell_text({path}))));
}

// Nothing here may change the command's status.
void conclude(const Settings& settings, const fs::path& path, const fs::path& executable,
              const std::optional<record::Outcome>& outcome) try {
  if (!outcome) {
    notify("the recorder was killed; the trace holds what came before, and counts what it lost");
  } else if (outcome->failure[0] != '\0') {
    notify(fmt::format("recording stopped early: {}", outcome->failure.data()));
  }
  if (!settings.quiet)
    summarize(path, executable, outcome.value_or(record::Outcome{.processes = 1}));
} catch (const std::exception& error) {
  notify(error.what());
}

int run(const Settings& settings) {
  if (settings.command.empty())
    throw Error("there is no command to run; try 'gputap run -- PROGRAM ARGUMENTS...'");
  record::Command command;
  fs::path executable;
  fs::path path;
  std::optional<record::RecorderProcess> recorder;
  record::Variables variables;
  const auto cannot_run = [](const SystemError& error) {
    notify(error.what());
    return error.code() == ENOENT ? 127 : 126;  // As a shell has it.
  };
  try {
    executable = record::find_executable(settings.command[0]);
  } catch (const SystemError& error) {
    return cannot_run(error);
  }
  const std::string key = record::new_session_key();
  if (path = create_trace(settings, key); !path.empty()) {
    const record::Session session{key, fs::absolute(path), settings.live};
    variables = record::tracing_variables(session);
    recorder.emplace(session);
  }
  try {
    command.start(executable, settings.command, variables);
  } catch (const SystemError& error) {
    return cannot_run(error);
  }
  if (!recorder) record::Command::end_like(command.wait());

  std::optional<LiveListing> live;
  if (settings.live) live.emplace(path, command.pid());
  const int status = command.wait();
  const std::optional<record::Outcome> outcome = recorder->finish();
  live.reset();
  trace::mark_wait_status(path, command.pid(), status);
  conclude(settings, path, executable, outcome);
  record::Command::end_like(status);
}

}  // namespace

Verb run_verb() {
  const auto settings = std::make_shared<Settings>();
  return {
      "run",
      "Record a command",
      "gputap run -o saxpy.gputap -- ./saxpy 4096",
      {{"-o,--output", "DIR",
        "The trace to make; by default PROGRAM.gputap, numbered if that exists", &settings->output},
       {"-q,--quiet", "", "Print no summary", &settings->quiet},
       {"--overwrite", "", "Replace the trace that -o names", &settings->overwrite},
       {"--live", "", "List calls on standard error as they happen", &settings->live}},
      [settings] { return run(*settings); },
      &settings->command};
}

Verb record_one_verb() {
  return {wire::lone_recorder_verb, "", "", {}, [] {
            record::record_one();
            return 0;
          }};
}

}  // namespace gputap::cli
