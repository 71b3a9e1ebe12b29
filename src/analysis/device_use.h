#pragma once

#include <queue>

#include "model/call.h"

namespace gputap::analysis {

// From a device's first work to its last, over all of one process's queues.
struct DeviceTime {
  int64_t busy_ns = 0;
  int64_t nothing_enqueued_ns = 0;
  int64_t launch_latency_ns = 0;  // Work had been handed over, but had not started.

  int64_t idle_ns() const { return nothing_enqueued_ns + launch_latency_ns; }
  void merge(const DeviceTime& other);
};

// Work arrives in order of enqueueing, and is put in order of starting as time passes it.
class DeviceUse {
 public:
  void add(const model::Call& call, const model::DeviceWork& work) {
    waiting_.push({work.start, work.end, call.start});
  }
  // No work that is added later may start before `time`.
  void settle(int64_t time);
  const DeviceTime& time() const { return time_; }

 private:
  struct Interval {
    int64_t start;
    int64_t end;
    int64_t enqueued;
    auto operator<=>(const Interval&) const = default;
  };

  std::priority_queue<Interval, std::vector<Interval>, std::greater<>> waiting_;
  std::optional<int64_t> busy_until_;
  DeviceTime time_;
};

}  // namespace gputap::analysis
