#include "analysis/values/initialized.h"

#include <algorithm>

namespace gputap::analysis {
namespace {

using model::Initialized;
using model::InitializedRanges;

// Each launch copies them, so past this they are all taken to be in doubt.
constexpr size_t max_initialized_ranges = 512;

}  // namespace

Initialized initialized_at(const InitializedRanges& ranges, uint64_t offset) {
  const auto after = ranges.upper_bound(offset);
  return after == ranges.begin() ? Initialized::no : std::prev(after)->second;
}

InitializedRanges slice(const InitializedRanges& ranges, uint64_t start, uint64_t size,
                        Initialized least) {
  InitializedRanges part{{0, std::max(initialized_at(ranges, start), least)}};
  for (auto it = ranges.upper_bound(start); it != ranges.end() && it->first - start < size; ++it)
    part.emplace_hint(part.end(), it->first - start, std::max(it->second, least));
  return part;
}

void assign(InitializedRanges& ranges, uint64_t start, uint64_t size,
            const InitializedRanges& part) {
  const uint64_t end = start + std::min(size, UINT64_MAX - start);
  const Initialized beyond = initialized_at(ranges, end);
  ranges.erase(ranges.lower_bound(start), ranges.upper_bound(end));
  const auto begin_range = [&](uint64_t offset, Initialized state) {
    if (initialized_at(ranges, offset) != state) ranges[offset] = state;
  };
  for (const auto& [offset, state] : part) begin_range(start + offset, state);
  begin_range(end, beyond);
  if (ranges.size() > max_initialized_ranges) ranges = {{0, Initialized::maybe}};
}

bool is_all(const InitializedRanges& part, Initialized state) {
  return std::ranges::all_of(part, [state](const auto& range) { return range.second == state; });
}

}  // namespace gputap::analysis
