#pragma once

#include <deque>

#include "analysis/hazards/interference.h"

namespace gputap::analysis {

// A change next to a launch's array is an overrun unless other work may have made it. That work's
// call may return later, on another thread, so a finding is held back for a while.
class Overruns {
 public:
  Overruns(HazardContext& context, Interference& interference)
      : context_(context), interference_(interference) {}

  void add_launch(const model::Call& call, const Actor& launch, std::span<const Array> arrays);
  // A driver refuses a transfer past the end of an allocation, unless a guard zone lies there.
  void add_transfer(const Actor& actor, const Transfer& transfer);
  void discount(const TimedWrite& write);
  // Reports what no call from this time on can explain.
  void report_until(int64_t time);

 private:
  struct Suspect {
    TimedWrite write;
    std::string array;
    Hazard hazard;
  };

  void add_doubt(const std::string& array);

  HazardContext& context_;
  Interference& interference_;
  std::deque<Suspect> suspects_;
};

}  // namespace gputap::analysis
