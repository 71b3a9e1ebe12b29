#include <fmt/format.h>
#include <sys/wait.h>

#include <csignal>

#include "analysis/values/first_nan.h"
#include "cli/recording.h"
#include "cli/table.h"
#include "cli/trace_argument.h"
#include "support/error.h"
#include "support/json.h"
#include "support/text.h"

namespace gputap::cli {
namespace {

using analysis::NanFinding;
using analysis::NanSearch;
using analysis::NonFiniteValue;
using Json = nlohmann::ordered_json;

struct CheckOptions {
  std::string trace;
  RecordingOptions recording;
  bool json = false;
};

std::string element_text(const NonFiniteValue& value) {
  return printable(value.argument + (value.index ? fmt::format("[{}]", *value.index) : "") +
                   value.path);
}

std::string at_site(const std::string& site) { return site.empty() ? "" : " at " + site; }

std::string input_text(const NonFiniteValue& input) {
  std::string text =
      fmt::format("{} was {}", element_text(input), input.is_nan ? "NaN" : "infinite");
  if (!input.index) return text + " in the call";
  if (input.nans + input.infinities > 1)
    text += fmt::format(" ({} in all)", non_finite_text(input.nans, input.infinities));
  if (input.origin) {
    return fmt::format("{}; it came {}through {}{}", text,
                       input.origin->is_from_host ? "from the host, " : "", input.origin->function,
                       at_site(input.origin->site));
  }
  return text +
         (input.is_nan ? "; no transfer put it there, so the memory may never have been set" : "");
}

void print_finding(const NanFinding& finding, const std::string& trace, bool names_process) {
  const NonFiniteValue& output = finding.output;
  fmt::print("{}\n",
             alarming(fmt::format("Launch #{} of {}{} wrote the first {}: {}", finding.launch,
                                  printable(finding.kernel), at_site(finding.site),
                                  output.is_nan ? "NaN" : "infinity", element_text(output)),
                      stdout));
  if (names_process) fmt::print("  It ran in {}.\n", process_name(finding.process));
  fmt::print("  It wrote {} to {}.\n", non_finite_text(output.nans, output.infinities),
             printable(output.argument));
  fmt::print("  Its inputs were {}\n", finding.inputs.empty() ? "finite." : "not finite:");
  for (const NonFiniteValue& input : finding.inputs) fmt::print("    {}.\n", input_text(input));
  if (!finding.can_replay) return;
  fmt::print("  Run it alone with: gputap replay {} --launch {}{}\n",
             printable(shell_text({trace})), finding.launch,
             names_process ? fmt::format(" --process {}", finding.process.pid) : "");
}

Json value_json(const NonFiniteValue& value) {
  Json json{{"arg", value.argument}, {"index", value.index ? Json(*value.index) : Json()},
            {"field", value.path},   {"kind", value.is_nan ? "nan" : "inf"},
            {"nans", value.nans},    {"infinities", value.infinities}};
  if (value.origin) {
    json["origin"] = {{"function", value.origin->function},
                      {"site", value.origin->site},
                      {"from_host", value.origin->is_from_host}};
  }
  return json;
}

Json search_json(const NanSearch& search) {
  Json first;
  if (const std::optional<NanFinding>& finding = search.first) {
    first = {{"launch", finding->launch}, {"kernel", finding->kernel}};
    first.update(value_json(finding->output));
    first.update(Json{{"site", finding->site},
                      {"pid", finding->process.pid},
                      {"inputs_finite", finding->inputs.empty()},
                      {"inputs", Json::array()}});
    for (const NonFiniteValue& input : finding->inputs)
      first["inputs"].push_back(value_json(input));
  }
  return {{"first", first}};
}

void say_what_was_missed(const NanSearch& search) {
  for (const auto& [info, integrity] : search.processes)
    std::ranges::for_each(problems(info, integrity), notify);
  const auto say_unchecked = [](uint64_t count, std::string_view reason) {
    notify(fmt::format("{} not checked: {}",
                       count == 1 ? "1 launch was" : count_text(count) + " launches were each",
                       reason));
  };
  for (const auto& [reason, count] : search.skipped)
    say_unchecked(count, model::skip_reason(reason));
  if (search.unfinished != 0) say_unchecked(search.unfinished, "it was not seen to finish");
  if (search.untyped.empty()) return;
  std::vector<std::string> names(search.untyped.begin(), search.untyped.end());
  if (names.size() > 4) names[3] = fmt::format("and {} more", names.size() - 3);
  names.resize(std::min<size_t>(names.size(), 4));
  notify(
      fmt::format("buffers of unknown type were not checked ({}); name it, as in --type float or "
                  "--type out=half",
                  fmt::join(names, ", ")));
}

int answer(const CheckOptions& settings, const std::string& path) {
  model::Trace trace(path);
  const trace::InspectionRequest& request = trace.inspection();
  if (request.mode == wire::Inspection::none) {
    throw Error(
        "{} has no values; run 'gputap check -- COMMAND', or record with 'gputap run --values'",
        path);
  }
  const bool was_allowed = request.mode == wire::Inspection::check && request.allows_infinity;
  const bool allows_infinity = settings.recording.allows_infinity || was_allowed;
  if (request.mode == wire::Inspection::check && allows_infinity != was_allowed) {
    throw Error(
        "{} was checked only as far as its first infinity; run 'gputap check --allow-inf -- "
        "COMMAND'",
        path);
  }
  const NanSearch search =
      analysis::find_first_nan(trace, settings.recording.types, allows_infinity);
  say_what_was_missed(search);
  if (!search.first && search.launches == 0)
    throw Error("no launch in {} was checked; see 'gputap report' for its kernels", path);
  if (settings.json) {
    fmt::print("{}\n", to_text(search_json(search), 2));
  } else if (search.first) {
    print_finding(*search.first, path, search.processes.size() > 1);
    std::fflush(stdout);
    if (search.first->output.nans == 0)
      notify("if infinities are intended, look for NaNs only with --allow-inf");
  } else {
    fmt::print("{} a NaN{}{}.\n",
               search.launches == 1 ? "The one launch did not write"
                                    : "None of " + count_text(search.launches) + " launches wrote",
               allows_infinity ? "" : " or an infinity",
               search.untyped.empty() ? "" : " to a buffer of known type");
  }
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
