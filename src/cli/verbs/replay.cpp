#include "present/replay.h"
#include "analysis/processes.h"
#include "cli/print.h"
#include "cli/shared_options.h"
#include "replay/launches.h"
#include "support/error.h"
#include "support/text.h"

namespace gputap::cli {
namespace {

using analysis::ReplayedLaunch;

struct ReplayOptions {
  std::string trace;
  std::string launch;
  std::string pid;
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

int replay(const ReplayOptions& settings) {
  if (settings.all && !settings.launch.empty()) throw Error("give either --launch or --all");
  if (!settings.source.empty()) const MappedFile readable(settings.source);
  const replay::Request request{settings.device,
                                settings.source,
                                settings.tolerance.parse(),
                                !settings.all,
                                parse_sizes(settings.grid, "--grid"),
                                parse_sizes(settings.block, "--block"),
                                settings.types};
  model::Trace trace(choose_trace(settings.trace));
  const auto processes = analysis::chosen_processes(
      trace, settings.pid.empty() ? std::vector<std::string>() : std::vector{settings.pid});
  const std::string edit = edit_name(settings);
  if (!settings.all) {
    const analysis::Replays one = replay::replay_one(
        trace, processes,
        settings.launch.empty() ? std::nullopt : std::optional(parse_launch(settings.launch)),
        request);
    settings.json ? print_json(present::replay_json(one)) : print(present::replay_text(one, edit));
    return analysis::verdict_status(one.has_finding(), one.coverage);
  }
  const analysis::Replays all =
      replay::replay_all(trace, processes, request, [&](const ReplayedLaunch& launch) {
        if (!settings.json && launch.status != analysis::ReplayStatus::same)
          print(present::replay_text(launch, edit));
      });
  settings.json ? print_json(present::replays_json(all)) : print(present::replays_text(all));
  if (!all.has_finding() && all.has_error()) return exit_error;
  return analysis::verdict_status(all.has_finding(), all.coverage);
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
       type_option(settings->types),
       {"-l,--launch", "N", "The launch, by the number that 'gputap show' gives it",
        &settings->launch},
       {"-p,--process,--pid", "PID", "Its process, if there are several", &settings->pid}},
      [settings] { return replay(*settings); }};
  settings->tolerance.add_to(verb.options);
  return verb;
}

}  // namespace gputap::cli
