#pragma once

#include <algorithm>
#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

namespace gputap {

// A stable sort. It orders the keys and moves each row once, so that one sort is compiled for each
// type of key and not for each type of row.
template <typename Row, typename Key>
void sort_largest_first(std::vector<Row>& rows, Key key) {
  std::vector<std::pair<std::decay_t<std::invoke_result_t<Key, const Row&>>, ptrdiff_t>> order;
  order.reserve(rows.size());
  for (const Row& row : rows) order.emplace_back(std::invoke(key, row), -std::ssize(order));
  std::ranges::sort(order, std::greater());
  std::vector<Row> sorted;
  sorted.reserve(rows.size());
  for (const auto& entry : order) sorted.push_back(std::move(rows[-entry.second]));
  rows = std::move(sorted);
}

}  // namespace gputap
