#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace gputap::analysis {

// Spreads slices over lanes, so that those of one lane follow each other in time.
class Lanes {
 public:
  // The first lane that is free from `start` on.
  size_t place(int64_t start, int64_t end) {
    const auto lane = std::ranges::find_if(ends_, [&](int64_t last) { return last <= start; });
    const size_t index = lane - ends_.begin();
    (lane == ends_.end() ? ends_.emplace_back() : *lane) = end;
    return index;
  }

 private:
  std::vector<int64_t> ends_;
};

}  // namespace gputap::analysis
