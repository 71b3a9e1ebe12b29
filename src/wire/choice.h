// Which launches --kernel and --launches choose, while recording and when reading alike.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

namespace gputap::wire {

// With both of its ends.
struct NumberRange {
  int64_t first = 0;
  int64_t last = INT64_MAX;

  bool holds(int64_t value) const { return value >= first && value <= last; }
  bool operator==(const NumberRange&) const = default;
};

// An empty list chooses every value.
inline bool is_chosen(std::span<const NumberRange> list, int64_t value) {
  return list.empty() ||
         std::ranges::any_of(list, [value](const NumberRange& each) { return each.holds(value); });
}

// With kernel patterns, `numbers` count the launches of each matching name, and not the process's.
// `count_by_name` is then called, and returns that count or nothing if the name does not match.
template <typename Count>
bool is_chosen_launch(std::span<const NumberRange> numbers, bool has_kernel_patterns,
                      uint64_t launch, Count count_by_name) {
  const std::optional<int64_t> number =
      has_kernel_patterns ? count_by_name() : std::optional<int64_t>(launch);
  return number && is_chosen(numbers, *number);
}

}  // namespace gputap::wire
