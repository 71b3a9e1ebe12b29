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
    if (next.start > free_from) splitter.split(free_from, next, time_);
    time_.busy_ns += std::max<int64_t>(next.end - std::max(next.start, free_from), 0);
    busy_until_ = std::max(free_from, next.end);
    !others_.empty() && &next == &others_.top() ? others_.pop() : in_order_.pop_front();
  }
}

}  // namespace gputap::analysis
