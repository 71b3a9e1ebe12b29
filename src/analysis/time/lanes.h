#pragma once

#include <cstddef>
#include <cstdint>
#include <queue>
#include <vector>

namespace gputap::analysis {

// Spreads slices over lanes, so that those of one lane follow each other in time.
class Lanes {
 public:
  // A lane that is free from `start` on: the first, unless very many are in use.
  size_t place(int64_t start, int64_t end) {
    for (size_t lane = 0; lane < ends_.size(); ++lane) {
      if (ends_[lane] > start) continue;
      ends_[lane] = end;
      return lane;
    }
    size_t lane = ends_.size() + others_.size();
    if (lane < searched_lanes) {
      ends_.push_back(end);
      return lane;
    }
    if (!others_.empty() && others_.top().first <= start) {
      lane = others_.top().second;
      others_.pop();
    }
    others_.emplace(end, lane);
    return lane;
  }

 private:
  static constexpr size_t searched_lanes = 32;
  using EndAndLane = std::pair<int64_t, size_t>;

  std::vector<int64_t> ends_;
  std::priority_queue<EndAndLane, std::vector<EndAndLane>, std::greater<>> others_;
};

}  // namespace gputap::analysis
