#pragma once

#include "analysis/values/buffer_diff.h"
#include "analysis/values/operator_queue.h"

namespace gputap::analysis {

// Pairs up the operators of two processes, in the order of the first.
//
// If both ran a kind equally often, on one thread, its k-th operators pair, so a difference is
// never explained away. Otherwise their values tell which belong together, then their lines, and
// then what follows them.
class OperatorAlignment {
 public:
  using Entry = OperatorQueue::Entry;

  OperatorAlignment(std::array<OperatorQueue*, 2> sides,
                    std::array<const OperatorCensus*, 2> censuses, const Tolerance& tolerance)
      : first_(*sides[0]), second_(*sides[1]), censuses_(censuses), tolerance_(tolerance) {}

  std::optional<std::pair<Entry, Entry>> next();

 private:
  struct Likeness {
    bool values = false;
    bool site = false;
    bool sequel = false;  // The same kind of operator follows both.

    auto operator<=>(const Likeness&) const = default;
  };

  Likeness likeness(const Entry& a, const Entry& b);
  // Whether an operator after `a` is more like `b` than that.
  bool is_claimed(const Entry& a, const Entry& b, Likeness beyond);
  // The earliest of those after a place that are most like `a`.
  const Entry* most_alike(const Entry& a, uint64_t place);
  const Entry* partner_among_threads(const Entry& a);
  const Entry* partner_among_extras(const Entry& a);
  const Entry* partner_of(const Entry& a);

  OperatorQueue& first_;
  OperatorQueue& second_;
  std::array<const OperatorCensus*, 2> censuses_;
  Tolerance tolerance_;
};

}  // namespace gputap::analysis
