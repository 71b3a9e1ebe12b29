#include "analysis/device_use.h"

namespace gputap::analysis {

void DeviceTime::merge(const DeviceTime& other) {
  busy_ns += other.busy_ns;
  nothing_enqueued_ns += other.nothing_enqueued_ns;
  launch_latency_ns += other.launch_latency_ns;
}

void DeviceUse::settle(int64_t time) {
  for (; !waiting_.empty() && waiting_.top().start < time; waiting_.pop()) {
    const Interval& next = waiting_.top();
    const int64_t free_from = busy_until_.value_or(next.start);
    if (next.start > free_from) {
      const int64_t handed_over = std::clamp(next.enqueued, free_from, next.start);
      time_.nothing_enqueued_ns += handed_over - free_from;
      time_.launch_latency_ns += next.start - handed_over;
    }
    time_.busy_ns += std::max<int64_t>(next.end - std::max(next.start, free_from), 0);
    busy_until_ = std::max(free_from, next.end);
  }
}

}  // namespace gputap::analysis
