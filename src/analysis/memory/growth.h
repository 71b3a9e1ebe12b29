// Finds the call sites whose memory grows from step to step, with no need to know the steps.
//
// The run is cut into at most 32 equal periods, and each site keeps the least that it held in each.
// Temporaries leave that floor alone, and a leak raises it. Time is counted in work done, so that
// the result does not depend on speed, and setting up, which only allocates, takes none.
#pragma once

#include <array>

#include "model/allocations.h"
#include "model/operator.h"

namespace gputap::analysis {

class Growth {
 public:
  struct Site {
    model::Word site = 0;
    uint64_t count = 0;  // This and `bytes` are the most that it came to hold.
    uint64_t bytes = 0;
  };

  // `op` is the innermost operator that it is made in, if any.
  void add(const model::Allocation& allocation, const model::Operator* op);
  void remove(const model::Allocation& allocation);
  // A pool grows because its tensors do.
  void pass_over(model::Word site) { history_of(site).is_passed_over = true; }
  void add_work();

  std::vector<Site> growing_sites() const;

 private:
  static constexpr size_t max_periods = 32;

  // An amount, and the least that it was in each period.
  struct Level {
    uint64_t now = 0;
    uint64_t floor = 0;  // Of the period under way.
    std::array<uint64_t, max_periods> floors{};

    void lower(uint64_t amount) { floor = std::min(floor, now -= amount); }
  };

  struct History {
    Site most;
    Level count{};
    Level bytes{};
    uint64_t last_allocation = 0;
    bool is_passed_over = false;
    bool may_build_up = false;  // Each allocation may take in the one before.
  };

  History& history_of(model::Word site);
  bool grows(const History& history, const Level& level) const;

  trace::WordMap<uint32_t> indices_;
  std::vector<History> histories_;
  uint64_t clock_ = 0;
  uint64_t period_length_ = 1;
  size_t periods_ = 0;  // Those that have ended.
  bool is_freeing_ = false;
};

}  // namespace gputap::analysis
