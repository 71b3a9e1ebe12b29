#include "analysis/time/device_use.h"

#include "analysis/time/idle_splitter.h"

namespace gputap::analysis {

void DeviceTime::merge(const DeviceTime& other) {
  busy_ns += other.busy_ns;
  for (size_t i = 0; i < idle_cause_count; ++i) {
    idle_by_cause[i] += other.idle_by_cause[i];
    worst_by_cause[i].keep_heavier(other.worst_by_cause[i]);
  }
}

void DeviceUse::settle(int64_t time, IdleSplitter& splitter) {
  while (first() != nullptr && first()->start < time) {
    const TimedWork& next = *first();
    const int64_t free_from = busy_until_.value_or(next.start);
    if (shared_gaps_ == nullptr && next.start > free_from)
      splitter.split({free_from, next.start}, next, time_);
    for (; next_gap_ && next_gap_->end <= next.start; next_gap_ = shared_gaps_->pop())
      splitter.split(*next_gap_, next, time_);
    const Period busy{std::max(next.start, free_from), std::max(next.end, free_from)};
    time_.busy_ns += busy.end - busy.start;
    if (busy_periods_) busy_periods_->push(busy);
    busy_until_ = std::max(free_from, next.end);
    !others_.empty() && &next == &others_.top() ? others_.pop() : in_order_.pop_front();
  }
}

}  // namespace gputap::analysis
