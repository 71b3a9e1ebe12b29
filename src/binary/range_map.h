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
    if (start != 0 && start < end) ranges_.push_back({start, end, ranges_.size(), value});
  }
  void sort() {
    std::ranges::sort(ranges_, [](const Range& a, const Range& b) {
      return a.start != b.start ? a.start > b.start : a.order < b.order;
    });
  }
  Value* find(uint64_t address) {
    const auto found = std::ranges::lower_bound(ranges_, address, std::greater(), &Range::start);
    return found != ranges_.end() && address < found->end ? &found->value : nullptr;
  }

 private:
  struct Range {
    uint64_t start, end, order;
    Value value;
  };
  std::vector<Range> ranges_;
};

}  // namespace gputap::binary
