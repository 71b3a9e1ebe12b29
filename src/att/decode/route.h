#pragma once

#include <optional>
#include <span>
#include <vector>

#include "att/wave.h"

namespace gputap::att {

// The steps of a wave whose addresses the stream states. It pairs jumps with their destinations.
class Route {
 public:
  struct Waypoint {
    size_t step = 0;
    std::optional<CodeAddress> address;  // Without one, the wave goes on where it was.
  };

  // Takes WaveLog::addresses.
  explicit Route(std::span<const CodeAddress> addresses) : addresses_(addresses) { arrive(0); }

  void jump(size_t next_step) { waypoints_.push_back({next_step, CodeAddress{}}); }
  void resume(size_t next_step) { waypoints_.push_back({next_step}); }
  void arrive(size_t next_step) {
    if (arrivals_ == waypoints_.size()) jump(next_step);
    waypoints_[arrivals_++].address = addresses_.front();
    skip();
  }
  // Passes over a destination that is not the wave's own.
  void skip() { addresses_ = addresses_.subspan(1); }

  std::span<const Waypoint> waypoints() const { return waypoints_; }

 private:
  std::span<const CodeAddress> addresses_;
  std::vector<Waypoint> waypoints_;
  size_t arrivals_ = 0;
};

}  // namespace gputap::att
