#pragma once

#include <vector>

#include "model/range.h"

namespace gputap::exporting {

// Guards a track on which slices lie inside or beside each other, and never partly overlap.
// Slices come in the order of their ends, so those inside one come before it.
class Nesting {
 public:
  // Takes the slice if it fits. `open` are the ranges that are yet to come. It moves `start` back
  // by one if a slice inside has the same, as Perfetto would take the two for each other.
  bool place(int64_t& start, int64_t end, model::RangePath open);

 private:
  struct Span {
    int64_t start;
    int64_t end;
  };

  void forget_oldest(model::RangePath open);

  std::vector<Span> outermost_;
};

}  // namespace gputap::exporting
