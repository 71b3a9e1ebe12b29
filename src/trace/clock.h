#pragma once

#include <cstdint>
#include <vector>

namespace gputap::trace {

// Turns a process's ticks into nanoseconds of its host's monotonic clock, along straight lines
// between readings of both.
class Clock {
 public:
  // Readings that do not move both clocks forward are ignored.
  void add(uint64_t ticks, uint64_t ns);
  bool is_calibrated() const { return readings_.size() >= 2; }

  int64_t ns(uint64_t ticks) {
    if (ticks - line_.first >= line_.length) choose_line(ticks);
    const auto elapsed = static_cast<int64_t>(ticks - line_.origin.ticks);
    return line_.origin.ns + static_cast<int64_t>(static_cast<double>(elapsed) * line_.slope);
  }

 private:
  struct Reading {
    uint64_t ticks = 0;
    uint64_t ns = 0;
  };
  struct Line {
    uint64_t first = 0;  // The ticks that it serves.
    uint64_t length = 0;
    Reading origin;
    double slope = 0;
  };

  void choose_line(uint64_t ticks);

  std::vector<Reading> readings_;
  Line line_;
};

}  // namespace gputap::trace
