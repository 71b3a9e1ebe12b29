#pragma once

#include <optional>
#include <span>
#include <vector>

#include "att/decode/wave_log.h"

namespace gputap::att {

// The steps of a wave whose addresses the stream states. It pairs jumps with their destinations.
class Route {
 public:
  struct Waypoint {
    size_t step = 0;
    std::optional<CodeAddress> address;  // Without one, the wave goes on where it was.
  };

  // Takes WaveLog::addresses.
  explicit Route(std::span<const CodeAddress> addresses) : next_address_(addresses.data()) {
    arrive(0);
  }

  void jump(size_t next_step) { waypoints_.push_back({next_step, CodeAddress{}}); }

  void add(const Event& event, size_t next_step) {
    if (event.kind == Event::destination) arrive(next_step);
    if (event.kind == Event::handler_destination) ++next_address_;
    if (event.kind == Event::resume) waypoints_.push_back({next_step});
    has_lost_data_ |= event.kind == Event::data_lost;
  }

  std::span<const Waypoint> waypoints() const { return waypoints_; }

 private:
  void arrive(size_t next_step) {
    if (arrivals_ == waypoints_.size()) jump(next_step);
    if (has_lost_data_) arrivals_ = waypoints_.size() - 1;  // Older jumps may wait in vain.
    waypoints_[arrivals_++].address = *next_address_++;
  }

  const CodeAddress* next_address_;
  std::vector<Waypoint> waypoints_;
  size_t arrivals_ = 0;
  bool has_lost_data_ = false;
};

}  // namespace gputap::att
