#include <sys/wait.h>

#include "cli/differences.h"
#include "cli/launch_argument.h"
#include "cli/recording.h"
#include "cli/replay_output.h"
#include "cli/trace_argument.h"
#include "replay/isolation.h"
#include "support/error.h"
#include "support/json.h"
#include "support/text.h"

namespace gputap::cli {
namespace {

using Json = nlohmann::ordered_json;

struct Settings {
  std::string trace;
  LaunchOptions launch;
  bool all = false;
  std::string source;
  std::string device;
  ToleranceOptions tolerance;
  std::vector<std::string> types;
  bool json = false;
};

// One process's launches, of which the first `done` have had their turn.
struct Job {
  const Settings& settings;
  replay::Request request;
  model::Trace& trace;
  trace::ProcessFiles files;
  size_t done = 0;
};

// Sends each launch before it runs, so that a crash can be put down to it, and again with its
// result.
void replay_launches(const Job& job, const replay::Send& send) {
  model::LaunchReader reader(job.trace, job.files, job.settings.types);
  const uint64_t only = job.settings.all ? 0 : job.settings.launch.number();
  size_t seen = 0;
  reader.wants = [&](const model::Call& call, const model::DeviceWork& work) {
    return (only != 0 ? work.launch == only : model::has_data(call) && !call.failed) &&
           seen++ >= job.done;
  };
  replay::Replayer replayer(job.request);
  while (const std::optional<model::Launch> launch = reader.next()) {
    Json outcome{
        {"launch", launch->number}, {"kernel", launch->kernel->name()}, {"pid", job.files.pid}};
    send(to_text(outcome));
    try {
      outcome.update(result_json(replayer.replay(reader, *launch)));
    } catch (const replay::KernelFault& fault) {
      outcome.update(Json{{"result", "crashed"}, {"reason", fault.what()}});
      send(to_text(outcome));
      _exit(exit_finding);  // The device is of no more use to this process.
    } catch (const Error& error) {
      outcome.update(Json{{"result", "refused"}, {"reason", error.what()}});
    }
    send(to_text(outcome));
    if (only != 0) return;
  }
}

void run_job(Job job, const std::function<void(const Json&)>& take) {
  for (bool goes_on = true; goes_on;) {
    Json under_way;
    const size_t done_before = job.done;
    const auto finish = [&](const Json& outcome) {
      ++job.done;
      take(outcome);
    };
    const int status =
        replay::run_isolated([&](const replay::Send& send) { replay_launches(job, send); },
                             [&](std::string_view line) {
                               under_way = Json::parse(line);
                               if (under_way.contains("result"))
                                 finish(std::exchange(under_way, {}));
                             });
    if (!under_way.is_null()) {
      const std::string reason =
          WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "the driver ended its process";
      under_way.update(Json{{"result", "crashed"}, {"reason", reason}});
      finish(under_way);
    }
    if (status != 0 && job.done == done_before)
      throw Error("the replay of {} stopped", job.trace.directory().path().string());
    goes_on = status != 0 && job.settings.all;
  }
}

bool is_finding(const Json& outcome) {
  return outcome["result"] == "differs" || outcome["result"] == "crashed";
}

int replay_one(const Settings& settings, const replay::Request& request, model::Trace& trace) {
  Json outcome;
  run_job({settings, request, trace, settings.launch.find_process(trace)},
          [&](const Json& each) { outcome = each; });
  if (outcome["result"] == "refused") {
    throw Error("cannot replay launch #{} of {}: {}", outcome["launch"].dump(),
                trace.directory().path().string(), outcome["reason"].get<std::string>());
  }
  settings.json ? fmt::print("{}\n", to_text(outcome, 2)) : print_replay(outcome, settings.source);
  return is_finding(outcome) ? exit_finding : 0;
}

int replay_all(const Settings& settings, const replay::Request& request, model::Trace& trace) {
  if (trace.inspection().mode == wire::Inspection::values) {
    throw Error("{} has summaries but no contents; record with 'gputap run --capture'",
                trace.directory().path().string());
  }
  Json outcomes = Json::array();
  std::map<std::string, uint64_t> counts;
  uint64_t total = 0;
  uint64_t identical = 0;
  const std::string& pid = settings.launch.process;
  for (const trace::ProcessFiles& files :
       chosen_processes(trace, pid.empty() ? std::vector<std::string>() : std::vector{pid})) {
    run_job({settings, request, trace, files}, [&](const Json& outcome) {
      ++total;
      ++counts[outcome["result"]];
      const bool is_same = outcome["result"] == "same";
      identical +=
          is_same && outcome[outcome.contains("edited") ? "edited" : "original"]["identical"] ? 1
                                                                                              : 0;
      if (settings.json) outcomes.push_back(outcome);
      if (!settings.json && !is_same) print_replay(outcome, settings.source);
    });
  }
  if (total == 0)
    throw Error("{} has no captured launch; record with 'gputap run --capture'",
                trace.directory().path().string());
  if (settings.json) {
    fmt::print("{}\n", to_text(Json{{"launches", outcomes}}, 2));
  } else {
    fmt::print("{} of {} gave the recorded outputs{}.\n", count_text(counts["same"]),
               count_text(total, "launch", "launches"),
               identical == counts["same"] && identical != 0 ? ", bit for bit" : "");
  }
  if (counts["differs"] + counts["crashed"] != 0) return exit_finding;
  return counts["refused"] != 0 ? exit_error : 0;
}

int replay(const Settings& settings) {
  if (settings.all && !settings.launch.launch.empty()) throw Error("give either --launch or --all");
  if (!settings.source.empty()) const MappedFile readable(settings.source);
  const replay::Request request{settings.device, settings.source, settings.tolerance.parse(),
                                !settings.all};
  model::Trace trace(choose_trace(settings.trace));
  return settings.all ? replay_all(settings, request, trace) : replay_one(settings, request, trace);
}

}  // namespace

Verb replay_verb() {
  const auto settings = std::make_shared<Settings>();
  Verb verb{
      "replay",
      "Run a captured launch again, alone; this runs the kernel code that is in the trace",
      "gputap replay solver.gputap --launch 37 --source faster.cl",
      {trace_option(settings->trace),
       json_option(settings->json),
       {"--all", "", "Check every captured launch, without timing", &settings->all},
       {"--source", "FILE", "Also build and run the kernel from this file", &settings->source},
       {"--device", "NAME", "Another device, by its index or part of its name", &settings->device},
       type_option(settings->types)},
      [settings] { return replay(*settings); }};
  settings->launch.add_to(verb.options);
  settings->tolerance.add_to(verb.options);
  return verb;
}

}  // namespace gputap::cli
