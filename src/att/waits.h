#pragma once

#include <array>
#include <span>
#include <vector>

#include "att/code.h"

namespace gputap::att {

// Replays a wave's counters of outstanding operations, to find what each wait waited on.
class Waits {
 public:
  // One for each executed wait and counter that retired something.
  struct Retirement {
    OpId wait = no_op;
    size_t first = 0;
    size_t count = 0;
  };

  void analyze(const Wave& wave, const Code& code);

  std::span<const Retirement> retirements() const { return retirements_; }
  std::span<const OpId> retired_by(const Retirement& retirement) const {
    return std::span(retired_).subspan(retirement.first, retirement.count);
  }

 private:
  struct Queue {
    std::vector<OpId> operations;
    size_t done = 0;
    bool is_ordered = true;
  };

  Queue& queue(Counter counter) { return queues_[static_cast<size_t>(counter)]; }
  void issue(OpId op, const OpTraits& traits);
  void retire(Counter counter, size_t limit);
  void retire(Queue& queue, size_t limit);
  void close_retirement(OpId wait);

  std::array<Queue, counter_count> queues_;
  Queue flat_loads_;
  Queue flat_stores_;
  std::vector<Retirement> retirements_;
  std::vector<OpId> retired_;
};

}  // namespace gputap::att
