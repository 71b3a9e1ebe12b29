#include "cli/report_ranks.h"

#include <fmt/format.h>

#include "analysis/ranks.h"
#include "cli/table.h"
#include "support/json.h"
#include "support/text.h"

namespace gputap::cli {
namespace {

using analysis::Ranks;
using analysis::RankTotals;
using Json = nlohmann::ordered_json;

void print_spread(const Ranks& ranks) {
  Table table({count_text(ranks.ranks.size(), "rank"), ">Least", ">Median", ">Most", "Most in"});
  const auto row = [&](const char* name, analysis::RankFigure figure, const auto& text) {
    const analysis::Spread spread = ranks.spread(figure);
    table.add({name, text(spread.least), text(spread.median), text(spread.most),
               spread.most > spread.least ? fmt::format("rank {}", spread.rank_of_most) : ""});
  };
  const auto count = [](int64_t number) { return count_text(number); };
  row("Calls", &RankTotals::calls, count);
  row("Launches", &RankTotals::launches, count);
  row("Device time", &RankTotals::device_ns, duration_text);
  row("Last call at", &RankTotals::end_ns, duration_text);
  fmt::print("\n");
  table.print(stdout);
  const auto dead = std::ranges::count_if(ranks.ranks, &RankTotals::died);
  if (dead != 0 && dead != std::ssize(ranks.ranks))
    fmt::print("These figures leave out {} that died.\n", count_text(dead, "rank"));
}

void print_straggler(const Ranks& ranks) {
  if (!ranks.straggler) return fmt::print("No rank lags behind the others.\n");
  const auto& [rank, on_device, excess_ns] = *ranks.straggler;
  fmt::print("The straggler is rank {} on {}: {} {} than the median rank.\n", rank,
             printable(std::ranges::find(ranks.ranks, rank, &RankTotals::rank)->host),
             duration_text(excess_ns), on_device ? "more device time" : "later to end");
}

}  // namespace

void print_ranks(const analysis::Report& report) {
  const Ranks ranks = analysis::compare_ranks(report);
  if (ranks.ranks.size() > 1) {
    print_spread(ranks);
    print_straggler(ranks);
  }
  if (ranks.hosts < 2) return;
  fmt::print("\nThe clocks of the {} hosts {}.\n", count_text(ranks.hosts),
             ranks.clock_uncertainty_ns
                 ? "agree to within " + duration_text(*ranks.clock_uncertainty_ns)
                 : "are not all synchronized, so the uncertainty between their times is unknown");
}

void add_ranks_json(const analysis::Report& report, Json& out) {
  const Ranks ranks = analysis::compare_ranks(report);
  out["ranks"] = Json::array();
  for (const RankTotals& rank : ranks.ranks) {
    out["ranks"].push_back({{"rank", rank.rank},
                            {"host", rank.host},
                            {"calls", rank.calls},
                            {"launches", rank.launches},
                            {"device_ns", rank.device_ns},
                            {"end_ns", rank.end_ns},
                            {"died", rank.died}});
  }
  out["straggler"] = ranks.straggler
                         ? Json{{"rank", ranks.straggler->rank},
                                {"by", ranks.straggler->on_device ? "device_ns" : "end_ns"},
                                {"excess_ns", ranks.straggler->excess_ns}}
                         : Json();
  out["clock_uncertainty_ns"] =
      ranks.clock_uncertainty_ns ? Json(*ranks.clock_uncertainty_ns) : Json();
  const std::string scope = report.manifest ? scope_text(report.manifest->scope) : "";
  out["scope"] = scope.empty() ? Json() : Json(scope);
}

std::string scope_text(const trace::Scope& scope) {
  std::vector<std::string> parts;
  std::vector<std::string> ranks;
  ranks.reserve(scope.ranks.size());
  for (const auto& [first, last] : scope.ranks) {
    ranks.push_back(first == last       ? fmt::format("{}", first)
                    : last == INT64_MAX ? fmt::format("{}-", first)
                                        : fmt::format("{}-{}", first, last));
  }
  if (!ranks.empty()) parts.push_back(fmt::format("ranks {}", fmt::join(ranks, ",")));
  if (scope.wait_ns != 0) parts.push_back("after " + duration_text(scope.wait_ns));
  if (scope.duration_ns != 0) parts.push_back("for " + duration_text(scope.duration_ns));
  if (!scope.range.empty()) parts.push_back(fmt::format("in the range '{}'", scope.range));
  if (scope.profiler_api) parts.emplace_back("between ProfilerStart and ProfilerStop");
  if (!scope.include.empty()) parts.push_back(fmt::format("{}", fmt::join(scope.include, ", ")));
  if (!scope.exclude.empty())
    parts.push_back(fmt::format("all but {}", fmt::join(scope.exclude, ", ")));
  return parts.empty() ? "" : printable(fmt::format("recorded only: {}", fmt::join(parts, "; ")));
}

}  // namespace gputap::cli
