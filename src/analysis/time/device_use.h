#pragma once

#include <deque>
#include <numeric>
#include <queue>

#include "analysis/time/causes.h"
#include "model/call.h"

namespace gputap::analysis {

class IdleSplitter;

// From a device's first work to its last, over all of one process's queues.
struct DeviceTime {
  int64_t busy_ns = 0;
  std::array<int64_t, idle_cause_count> idle_by_cause{};
  std::array<Moment, idle_cause_count> worst_by_cause{};

  int64_t idle_ns() const { return std::reduce(idle_by_cause.begin(), idle_by_cause.end()); }
  void merge(const DeviceTime& other);
};

struct TimedWork {
  int64_t start = 0;
  int64_t end = 0;
  int64_t enqueued = 0;
  const apigen::Function* function = nullptr;
  model::Word site = 0;
  uint32_t thread = 0;
  bool is_kernel = false;
  bool is_first_launch = false;  // Of its kernel.

  bool operator>(const TimedWork& other) const { return start > other.start; }
};

// Work arrives in order of enqueueing, and is put in order of starting as time passes it.
class DeviceUse {
 public:
  void add(const model::Call& call, const model::DeviceWork& work, bool is_first_launch = false) {
    const TimedWork timed{work.start,
                          work.end,
                          call.start,
                          call.function,
                          call.site,
                          call.thread,
                          work.kind == model::Work::kernel,
                          is_first_launch};
    if (in_order_.empty() || in_order_.back().start <= work.start) {
      in_order_.emplace_back() = timed;
    } else {
      others_.push(timed);
    }
  }
  // No work that is added later may start before `time`.
  void settle(int64_t time, IdleSplitter& splitter);
  // No idle time that is still to be explained starts before this.
  int64_t explained_until() const {
    return busy_until_.value_or(first() != nullptr ? first()->start : INT64_MAX);
  }
  const DeviceTime& time() const { return time_; }

 private:
  const TimedWork* first() const {
    if (others_.empty()) return in_order_.empty() ? nullptr : &in_order_.front();
    return in_order_.empty() || in_order_.front() > others_.top() ? &others_.top()
                                                                  : &in_order_.front();
  }

  std::deque<TimedWork> in_order_;  // Most work is, and needs no heap.
  std::priority_queue<TimedWork, std::vector<TimedWork>, std::greater<>> others_;
  std::optional<int64_t> busy_until_;
  DeviceTime time_;
};

}  // namespace gputap::analysis
