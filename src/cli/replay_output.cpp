#include "cli/replay_output.h"

#include <fmt/core.h>

#include "cli/differences.h"
#include "cli/table.h"
#include "support/json.h"
#include "support/text.h"

namespace gputap::cli {
namespace {

using Json = nlohmann::ordered_json;

Json verdict_json(const replay::Verdict& verdict) {
  Json json{{"identical", verdict.is_identical},
            {"varies", verdict.varies},
            {"differences", Json::array()}};
  for (const auto& [argument, differences] : verdict.differences)
    json["differences"].push_back(exporting::differences_json(argument, differences, true));
  if (const auto& ns = verdict.ns) {
    json.update(Json{{"device_ns", std::llround(ns->value)},
                     {"low_ns", std::llround(ns->low)},
                     {"high_ns", std::llround(ns->high)}});
  }
  return json;
}

void print_verdict(const Json& verdict, const std::string& subject, const Json& outcome) {
  if (outcome["result"] == "ran") {
    fmt::print(
        "{} ran to its end. The recorded launch never did, so there are no outputs to compare.\n",
        subject);
  } else if (!verdict["differences"].empty()) {
    fmt::print("{}\n", alarming(subject + " gives other outputs than were recorded:", stdout));
    for (const Json& differences : verdict["differences"])
      fmt::print("{}", differences_text(differences));
    if (verdict["varies"]) {
      fmt::print(
          "  They also vary from run to run, as with atomics or a race. --rtol and --atol "
          "allow for rounding.\n");
    }
  } else {
    fmt::print("{} gives the recorded outputs{}.\n", subject,
               verdict["identical"] ? ", bit for bit" : ", within the tolerance");
  }
  if (!verdict.contains("device_ns")) return;
  fmt::print("  {} (median of {} runs; 95% interval {} to {})\n",
             duration_text(verdict["device_ns"]), outcome["runs"].dump(),
             duration_text(verdict["low_ns"]), duration_text(verdict["high_ns"]));
}

void print_speedup(const Json& speedup) {
  const double value = speedup["value"];
  const double low = speedup["low"];
  const double high = speedup["high"];
  if (low > 1) {
    fmt::print("The edit is {:.2f} times as fast (95% interval {:.2f} to {:.2f}).\n", value, low,
               high);
  } else if (high < 1) {
    fmt::print(
        "The edit is slower: it takes {:.2f} times as long (95% interval {:.2f} to {:.2f}).\n",
        1 / value, 1 / high, 1 / low);
  } else {
    fmt::print(
        "No change in speed can be told from noise (95% interval {:.2f} to {:.2f} times as "
        "fast).\n",
        low, high);
  }
}

}  // namespace

Json result_json(const replay::Result& result) {
  const bool differs = !result.edited.value_or(result.original).differences.empty();
  Json json{{"result", !result.has_expected ? "ran"
                       : differs            ? "differs"
                                            : "same"},
            {"device", result.device},
            {"changed_nothing", result.changed_nothing},
            {"runs", result.runs}};
  if (result.has_expected || !result.edited) json["original"] = verdict_json(result.original);
  if (result.edited) json["edited"] = verdict_json(*result.edited);
  if (const auto& speedup = result.speedup)
    json["speedup"] = {{"value", speedup->value}, {"low", speedup->low}, {"high", speedup->high}};
  return json;
}

void print_replay(const Json& outcome, const std::string& edit) {
  const std::string launch =
      fmt::format("Launch #{} of {}", outcome["launch"].dump(),
                  shortened(printable(outcome["kernel"].get<std::string>()), 100));
  if (outcome.contains("reason")) {
    fmt::print("{}\n", alarming(fmt::format("{} {}: {}.", launch,
                                            outcome["result"] == "crashed" ? "crashed"
                                                                           : "cannot be replayed",
                                            printable(outcome["reason"].get<std::string>())),
                                stdout));
    return;
  }
  fmt::print("{}\n",
             bold(fmt::format("{}, on {}", launch, printable(outcome["device"].get<std::string>())),
                  stdout));
  if (outcome.contains("original"))
    print_verdict(outcome["original"], "The recorded kernel", outcome);
  if (outcome.contains("edited")) print_verdict(outcome["edited"], printable(edit), outcome);
  if (outcome.contains("edited") && outcome["changed_nothing"]) {
    fmt::print(
        "The launch changed no buffer, so an edit that skips work would pass too; try another "
        "launch.\n");
  }
  const bool edit_is_wrong = outcome["result"] == "differs" && outcome.contains("original") &&
                             outcome["original"]["differences"].empty();
  if (outcome.contains("speedup") && !edit_is_wrong) print_speedup(outcome["speedup"]);
}

}  // namespace gputap::cli
