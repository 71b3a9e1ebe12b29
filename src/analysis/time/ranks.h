// How the ranks of a job differ.
#pragma once

#include "analysis/time/report.h"

namespace gputap::analysis {

// Summed over the rank's processes.
struct RankTotals {
  int64_t rank = 0;
  std::string host{};
  int64_t calls = 0;
  int64_t launches = 0;
  int64_t device_ns = 0;
  int64_t end_ns = 0;  // When its last call ended.
  bool died = false;
};
using RankFigure = int64_t RankTotals::*;

struct Spread {
  int64_t min = 0;
  int64_t median = 0;
  int64_t max = 0;
  int64_t rank_of_max = 0;
};

struct Straggler {
  int64_t rank = 0;
  bool on_device = false;  // Otherwise it ended late.
  int64_t excess_ns = 0;   // Over the median rank.
};

struct Ranks {
  std::vector<RankTotals> ranks;  // In order.
  std::optional<Straggler> straggler;
  size_t hosts = 0;
  // How far times from two hosts may be out. Nothing if a host's clock is not synchronized.
  std::optional<int64_t> clock_uncertainty_ns;

  // Over the ranks that lived, if any did. There must be a rank.
  Spread spread(RankFigure figure) const;
};

Ranks compare_ranks(const Report& report);

}  // namespace gputap::analysis
