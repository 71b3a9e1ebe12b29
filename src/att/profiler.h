#pragma once

#include <vector>

#include "att/code.h"
#include "att/waits.h"

namespace gputap::att {

// Sums waves into an instruction profile. The first hit in a function lists all of it.
class Profiler {
 public:
  explicit Profiler(Code& code) : code_(code) {}

  void add(const Wave& wave, const Waits& waits);

  // The row in code.json of an instruction of the waves added so far; 0 for no_op.
  uint32_t row_of(OpId op) const { return entries_[op].row; }
  uint64_t matched_steps() const { return matched_steps_; }
  uint64_t unmatched_steps() const { return unmatched_steps_; }

  model::InstructionProfile profile() const;

 private:
  struct Entry {
    model::InstructionCost cost;
    uint32_t row = 0;            // Never 0 once it is listed.
    std::vector<OpId> waits_on;  // Sorted.
  };

  void list(OpId op);

  Code& code_;
  std::vector<Entry> entries_;  // By OpId.
  std::vector<OpId> listed_;
  uint32_t last_row_ = 0;
  uint64_t matched_steps_ = 0;
  uint64_t unmatched_steps_ = 0;
};

}  // namespace gputap::att
