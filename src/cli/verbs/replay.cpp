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

struct ReplayOptions {
  std::string trace;
  LaunchOptions launch;
  bool all = false;
  std::string source;
  std::string grid;
  std::string block;
  std::string device;
  ToleranceOptions tolerance;
  std::vector<std::string> types;
  bool json = false;
};

// "256,256", "16x16" or, as `show` prints it, "(16, 16)".
std::optional<std::vector<uint64_t>> parse_sizes(const std::string& given,
                                                 std::string_view option) {
  if (given.empty()) return std::nullopt;
  std::vector<uint64_t> sizes;
  if (given == "auto" && option == "--block") return sizes;
  std::string text = given;
  std::erase_if(text, [](char each) { return each == ' ' || each == '(' || each == ')'; });
  std::ranges::replace(text, 'x', ',');
  for (const std::string_view size : split(text, ','))
    sizes.push_back(parse_number<uint32_t>(size).value_or(0));
  if (sizes.empty() || sizes.size() > 3 || std::ranges::count(sizes, 0) != 0)
    throw Error("cannot read '{} {}'; give one to three sizes, as in 256 or 32,8", option, given);
  return sizes;
}

// As the subject of a sentence.
std::string edit_name(const ReplayOptions& settings) {
  return (settings.source.empty() ? "The kernel" : settings.source) +
         (settings.grid.empty() ? "" : " on a grid of " + settings.grid) +
         (settings.block.empty() ? "" : " with blocks of " + settings.block);
}

Error nothing_captured(const model::Trace& trace) {
  return Error("{} has no captured launch; record with 'gputap run --capture'",
               trace.directory().path().string());
}

std::vector<trace::ProcessFiles> processes_of(const ReplayOptions& settings,
                                              const model::Trace& trace) {
  const std::string& pid = settings.launch.process;
  return chosen_processes(trace, pid.empty() ? std::vector<std::string>() : std::vector{pid});
}

bool was_captured(const model::Call& call) { return model::has_data(call) && !call.failed; }

// After `check`, or a capture of one launch, there is nothing to choose.
uint64_t only_captured_launch(const ReplayOptions& settings, model::Trace& trace) {
  std::vector<uint64_t> numbers;
  for (const trace::ProcessFiles& files : processes_of(settings, trace)) {
    model::LaunchReader reader(trace, files, {});
    reader.wants = [&](const model::Call& call, const model::DeviceWork& work) {
      if (was_captured(call)) numbers.push_back(work.launch);
      return numbers.size() > 1;
    };
    reader.next();
  }
  if (numbers.empty()) throw nothing_captured(trace);
  if (numbers.size() > 1) {
    throw Error(
        "name a launch with --launch N, such as {} or {}, or give --all; 'gputap show' numbers "
        "them",
        numbers[0], numbers[1]);
  }
  return numbers[0];
}

// One process's launches, of which the first `done` have had their turn.
struct Job {
  const ReplayOptions& settings;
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
    return (only != 0 ? work.launch == only : was_captured(call)) && seen++ >= job.done;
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

int replay_one(const ReplayOptions& settings, const replay::Request& request, model::Trace& trace) {
  Json outcome;
  run_job({settings, request, trace, settings.launch.find_process(trace)},
          [&](const Json& each) { outcome = each; });
  if (outcome["result"] == "refused") {
    throw Error("cannot replay launch #{} of {}: {}", outcome["launch"].dump(),
                trace.directory().path().string(), outcome["reason"].get<std::string>());
  }
  settings.json ? fmt::print("{}\n", to_text(outcome, 2))
                : print_replay(outcome, edit_name(settings));
  return is_finding(outcome) ? exit_finding : 0;
}

int replay_all(const ReplayOptions& settings, const replay::Request& request, model::Trace& trace) {
  Json outcomes = Json::array();
  std::map<std::string, uint64_t> counts;
  uint64_t total = 0;
  uint64_t identical = 0;
  for (const trace::ProcessFiles& files : processes_of(settings, trace)) {
    run_job({settings, request, trace, files}, [&](const Json& outcome) {
      ++total;
      ++counts[outcome["result"]];
      const bool is_same = outcome["result"] == "same";
      identical +=
          is_same && outcome[outcome.contains("edited") ? "edited" : "original"]["identical"] ? 1
                                                                                              : 0;
      if (settings.json) outcomes.push_back(outcome);
      if (!settings.json && !is_same) print_replay(outcome, edit_name(settings));
    });
  }
  if (total == 0) throw nothing_captured(trace);
  if (settings.json) {
    fmt::print("{}\n", to_text(Json{{"launches", outcomes}}, 2));
  } else if (const uint64_t compared = total - counts["ran"]; compared != 0) {
    fmt::print("{} of {} gave the recorded outputs{}.\n", count_text(counts["same"]),
               count_text(compared, "launch", "launches"),
               identical == counts["same"] && identical != 0 ? ", bit for bit" : "");
  }
  if (counts["differs"] + counts["crashed"] != 0) return exit_finding;
  return counts["refused"] != 0 ? exit_error : 0;
}

int replay(ReplayOptions& settings) {
  if (settings.all && !settings.launch.launch.empty()) throw Error("give either --launch or --all");
  if (!settings.source.empty()) const MappedFile readable(settings.source);
  const replay::Request request{settings.device,
                                settings.source,
                                settings.tolerance.parse(),
                                !settings.all,
                                parse_sizes(settings.grid, "--grid"),
                                parse_sizes(settings.block, "--block")};
  model::Trace trace(choose_trace(settings.trace));
  if (trace.inspection().mode == wire::Inspection::values) {
    throw Error("{} has summaries but no contents; record with 'gputap run --capture'",
                trace.directory().path().string());
  }
  if (!settings.all && settings.launch.launch.empty())
    settings.launch.launch = std::to_string(only_captured_launch(settings, trace));
  return settings.all ? replay_all(settings, request, trace) : replay_one(settings, request, trace);
}

}  // namespace

Verb replay_verb() {
  const auto settings = std::make_shared<ReplayOptions>();
  Verb verb{
      "replay",
      "Run a captured launch again, alone; this runs the kernel code that is in the trace",
      "gputap replay solver.gputap --launch 37 --source faster.cl",
      {trace_option(settings->trace),
       json_option(settings->json),
       {"--all", "", "Check every captured launch, without timing", &settings->all},
       {"--source", "FILE", "Also build and run the kernel from this file", &settings->source},
       {"--grid", "X,Y,Z", "Also run it with this grid; for OpenCL, the global size",
        &settings->grid},
       {"--block", "X,Y,Z", "Also run it with these blocks; for OpenCL, the local size or auto",
        &settings->block},
       {"--device", "NAME", "Another device, by its index or part of its name", &settings->device},
       type_option(settings->types)},
      [settings] { return replay(*settings); }};
  settings->launch.add_to(verb.options);
  settings->tolerance.add_to(verb.options);
  return verb;
}

}  // namespace gputap::cli
