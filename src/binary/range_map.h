#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

namespace gputap::binary {

// Values by address: add, then sort, then find.
// Of ranges that start together, the first added is found.
template <typename Value>
class RangeMap {
 public:
  void add(uint64_t start, uint64_t end, Value value) {
    // Linkers leave the ranges of discarded code at address 0.
    if (start != 0 && start < end) ranges_.push_back({start, end, value});
  }
  void sort() { std::ranges::stable_sort(ranges_, std::greater(), &Range::start); }
  Value* find(uint64_t address) {
    const auto found = std::ranges::lower_bound(ranges_, address, std::greater(), &Range::start);
    return found != ranges_.end() && address < found->end ? &found->value : nullptr;
  }

 private:
  struct Range {
    uint64_t start, end;
    Value value;
  };
  std::vector<Range> ranges_;
};

}  // namespace gputap::binary
