#include <fmt/format.h>

#include "analysis/values/divergence.h"
#include "cli/differences.h"
#include "cli/recording.h"
#include "cli/table.h"
#include "cli/trace_argument.h"
#include "support/error.h"
#include "support/json.h"
#include "support/text.h"

namespace gputap::cli {
namespace {

using analysis::Divergence;
using Json = nlohmann::ordered_json;

struct DiffOptions {
  std::array<std::string, 2> traces;
  ToleranceOptions tolerance;
  std::vector<std::string> types;
  bool json = false;
};

void print_divergence(const Divergence& divergence, const DiffOptions& settings) {
  fmt::print("{}\n", alarming(fmt::format("The runs part at launch #{} of {}",
                                          divergence.launches[0], printable(divergence.kernel)),
                              stdout));
  for (const size_t side : {0, 1}) {
    const trace::ProcessInfo& process = divergence.processes[side];
    fmt::print("  {}: {}launch #{}{}{}\n", printable(settings.traces[side]),
               process.rank ? fmt::format("rank {}, ", *process.rank) : "",
               divergence.launches[side], divergence.sites[side].empty() ? "" : " at ",
               divergence.sites[side]);
  }
  const Json json = exporting::divergence_json(divergence);
  fmt::print("Outputs:\n");
  for (const Json& output : json["outputs"]) {
    fmt::print("{}", differences_text(output));
    if (output.contains("may_be_leftovers"))
      fmt::print("    It had never been set, so this may be only in what the launch left alone.\n");
  }
  fmt::print("Its inputs {}\n", !divergence.inputs.empty()        ? "already differed:"
                                : divergence.inputs_are_identical ? "were the same."
                                                                  : "agreed within the tolerance.");
  for (const Json& input : json["inputs"]) {
    if (!input.contains("scalar")) {
      fmt::print("{}", differences_text(input));
      continue;
    }
    const Json& first = input["earliest"];
    fmt::print("  {} is {} against {}\n",
               printable(input["arg"].get<std::string>() + first["field"].get<std::string>()),
               first["a"].dump(), first["b"].dump());
  }
  for (const std::string& name : divergence.unset)
    fmt::print("Nothing had set {} before, which matters if the kernel reads it.\n",
               printable(name));
}

void say_unpaired(const std::map<std::string, uint64_t>& unpaired, const std::string& trace) {
  std::vector<std::string> parts;
  for (const auto& [kernel, count] : unpaired) {
    if (parts.size() < 6)
      parts.push_back(parts.size() < 5 ? fmt::format("{} of {}", count_text(count), kernel)
                                       : "...");
  }
  if (!parts.empty()) notify(fmt::format("launches only in {}: {}", trace, fmt::join(parts, ", ")));
}

int diff(const DiffOptions& settings) {
  const analysis::Tolerance tolerance = settings.tolerance.parse();
  model::Trace first(settings.traces[0]);
  model::Trace second(settings.traces[1]);
  const analysis::DivergenceSearch search =
      analysis::find_divergence(first, second, tolerance, settings.types);
  for (const size_t side : {0, 1}) say_unpaired(search.unpaired[side], settings.traces[side]);
  std::ranges::for_each(search.remarks, notify);
  if (settings.json) {
    fmt::print(
        "{}\n",
        to_text(Json{{"first", search.first ? exporting::divergence_json(*search.first) : Json()}},
                2));
  } else if (search.first) {
    print_divergence(*search.first, settings);
  } else {
    fmt::print("The outputs of {} agree{}.\n", count_text(search.pairs, "launch", "launches"),
               tolerance.is_exact() ? " exactly" : " within the tolerance");
  }
  return search.first ? exit_finding : 0;
}

}  // namespace

Verb diff_verb() {
  const auto settings = std::make_shared<DiffOptions>();
  Verb verb{"diff",
            "Find the launch at which the values of two runs part",
            "gputap diff cuda.gputap opencl.gputap --rtol 1e-5",
            {{"A", "DIR", "A trace made with --capture or --values", settings->traces.data(), true},
             {"B", "DIR", "Another", &settings->traces[1], true},
             json_option(settings->json),
             type_option(settings->types)},
            [settings] { return diff(*settings); }};
  settings->tolerance.add_to(verb.options);
  return verb;
}

}  // namespace gputap::cli
