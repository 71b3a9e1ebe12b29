#include "cli/report_ranks.h"

#include <fmt/format.h>

#include "analysis/time/ranks.h"
#include "present/table.h"
#include "support/text.h"

namespace gputap::cli {
namespace {

using analysis::Ranks;
using analysis::RankTotals;

void print_spread(const Ranks& ranks) {
  present::Table table(
      {count_text(ranks.ranks.size(), "rank"), ">Least", ">Median", ">Most", "Most in"});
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
  fmt::print("{}", table.text());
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

}  // namespace gputap::cli
