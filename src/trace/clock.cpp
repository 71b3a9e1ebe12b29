#include "trace/clock.h"

#include <algorithm>

namespace gputap::trace {

void Clock::add(uint64_t ticks, uint64_t ns) {
  if (!readings_.empty() && (ticks <= readings_.back().ticks || ns <= readings_.back().ns)) return;
  readings_.push_back({ticks, ns});
  line_ = {};
}

void Clock::choose_line(uint64_t ticks) {
  if (!is_calibrated()) return;
  const auto slope = [](const Reading& from, const Reading& to) {
    return static_cast<double>(to.ns - from.ns) / static_cast<double>(to.ticks - from.ticks);
  };
  const Reading& first = readings_.front();
  const Reading& last = readings_.back();
  const auto after = std::ranges::upper_bound(readings_, ticks, {}, &Reading::ticks);
  if (after == readings_.begin()) {
    line_ = {0, first.ticks, first, slope(first, last)};
  } else if (after == readings_.end()) {
    line_ = {last.ticks, UINT64_MAX - last.ticks, last, slope(first, last)};
  } else {
    const Reading& before = after[-1];
    line_ = {before.ticks, after->ticks - before.ticks, before, slope(before, *after)};
  }
}

}  // namespace gputap::trace
