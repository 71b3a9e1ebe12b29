#pragma once

#include <array>
#include <span>
#include <vector>

#include "att/code.h"

namespace gputap::att {

// Finds what each wait of a wave waited on.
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
  // A counter's outstanding operations, oldest first.
  struct Queue {
    std::vector<OpId> operations;
    std::vector<OpId> flat_operations;  // These count on the LDS counter too.
    bool is_unordered = false;
  };

  Queue& queue_of(Counter counter) { return queues_[static_cast<size_t>(counter)]; }
  void issue(OpId op, const OpTraits& traits);
  void wait(WaitLimit limit);
  void retire(std::vector<OpId>& operations, size_t newest_to_keep);

  std::array<Queue, static_cast<size_t>(Counter::all)> queues_;
  std::vector<Retirement> retirements_;
  std::vector<OpId> retired_;
};

}  // namespace gputap::att
