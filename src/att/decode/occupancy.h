#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "att/wave.h"

namespace gputap::att {

// Lists the starts and ends of the waves on all units, and knows which slots are occupied.
class Occupancy {
 public:
  // The start address of the wave in the slot, if there is one.
  std::optional<CodeAddress>& occupant(WaveSlot place) {
    const unsigned unit = place.cu / 128 * 16 + place.cu % 16;  // Shader array, then CU or WGP.
    return occupants_[(unit * simds + place.simd) * slots + place.slot];
  }

  void start(int64_t time, WaveSlot place, CodeAddress entry) {
    occupant(place) = entry;
    events_.push_back({time, place, true, entry});
  }

  // The wave stops running, but keeps its slot.
  void pause(int64_t time, WaveSlot place) {
    events_.push_back({time, place, false, occupant(place).value_or(CodeAddress{})});
  }

  void end(int64_t time, WaveSlot place) {
    if (!occupant(place)) starts_before_trace_.push_back({0, place, true});
    pause(time, place);
    occupant(place).reset();
  }

  bool has_running_waves() const {
    return std::ranges::any_of(occupants_, &std::optional<CodeAddress>::has_value);
  }

  std::vector<OccupancyEvent> take_events() {
    events_.insert(events_.begin(), starts_before_trace_.rbegin(), starts_before_trace_.rend());
    return std::move(events_);
  }

 private:
  static constexpr size_t units = 32, simds = 4, slots = 32;

  std::vector<std::optional<CodeAddress>> occupants_{units * simds * slots};
  std::vector<OccupancyEvent> events_;
  std::vector<OccupancyEvent> starts_before_trace_;
};

}  // namespace gputap::att
