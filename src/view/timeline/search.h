// Finding slices by name, and adding them up.
#pragma once

#include "view/timeline/timeline.h"

namespace gputap::view {

// The names that are `text`, or have it in them in any case. The most time comes first.
std::vector<uint32_t> find_names(const Timeline& timeline, std::string_view text, bool is_exact);

// Slices are in order of start, then of lane.
struct Position {
  int64_t start = 0;
  int64_t lane = -1;
  auto operator<=>(const Position&) const = default;
};

struct Found {
  uint32_t lane = 0;
  Slice slice;
};

// The nearest slice with one of the names that comes after `from`, or before it.
std::optional<Found> find_next(const Timeline& timeline, const std::vector<uint32_t>& names,
                               Position from, bool goes_back);
// The lane's slice that starts then. Of several, the last, which alone may have a length.
std::optional<Found> find_at(const Timeline& timeline, uint32_t lane, int64_t start);

// By name, the most time first. A slice that reaches out of [from, to] counts with its part inside.
std::vector<NameTotals> add_up(const Timeline& timeline, const std::vector<uint32_t>& lanes,
                               int64_t from, int64_t to);

}  // namespace gputap::view
