#pragma once

#include <deque>
#include <numeric>
#include <queue>

#include "analysis/time/causes.h"
#include "analysis/time/shared_devices.h"
#include "model/call.h"

namespace gputap::analysis {

class IdleSplitter;

// From a device's first work to its last, over all its queues.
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
  // For a device that other processes may share.
  void keep_busy_periods() { busy_periods_.emplace(); }
  Periods take_busy_periods() { return std::move(busy_periods_).value_or(Periods()); }
  // For one that they do share: only these of its gaps are idle time for this process to explain.
  void explain_only(Periods& gaps) {
    shared_gaps_ = &gaps;
    next_gap_ = gaps.pop();
  }

  void add(const TimedWork& timed) {
    if (in_order_.empty() || in_order_.back().start <= timed.start) {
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
  std::optional<Periods> busy_periods_;
  Periods* shared_gaps_ = nullptr;
  std::optional<Period> next_gap_;
};

}  // namespace gputap::analysis
