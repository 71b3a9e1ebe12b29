#include "att/decode/stream_state.h"

namespace gputap::att {
namespace {

uint32_t key_of(WaveSlot slot) { return slot.cu << 16 | slot.simd << 8 | slot.slot; }

}  // namespace

StreamState::StreamState(int generation, bool omits_barrier_waits, Code& code,
                         const WaveHandler& handler)
    : result{.generation = generation},
      stitcher_(code, generation, omits_barrier_waits),
      handler_(handler) {
  code.set_generation(generation);
}

std::optional<CodeAddress> StreamState::running_in(WaveSlot slot) const {
  const auto found = running_.find(key_of(slot));
  return found == running_.end() ? std::nullopt : found->second;
}

void StreamState::record_start(WaveSlot slot, int64_t time, CodeAddress entry) {
  running_[key_of(slot)] = entry;
  result.occupancy.push_back({time, slot, true, entry});
}

void StreamState::record_end(WaveSlot slot, int64_t time) {
  const std::optional<CodeAddress> entry = std::exchange(running_[key_of(slot)], std::nullopt);
  if (!entry) unseen_starts_.push_back({0, slot, true, {}});
  result.occupancy.push_back({time, slot, false, entry.value_or(CodeAddress{})});
}

void StreamState::deliver(WaveBuilder& wave, uint64_t bytes_read) {
  if (!std::exchange(wave.is_open, false)) return;
  for (Anchor& anchor : wave.anchors) anchor.place = registers.locate_late(anchor.place);
  stitcher_.stitch(wave);
  if (!wave.has_ended) {
    lost_wave_end_ = true;
    for (const Step& step : wave.steps) wave.end = std::max(wave.end, step.end() + 4);
  }
  handler_(wave, bytes_read);
}

StreamResult StreamState::finish() {
  std::vector<OccupancyEvent>& events = result.occupancy;
  events.insert(events.begin(), unseen_starts_.rbegin(), unseen_starts_.rend());
  for (OccupancyEvent& event : events) event.entry = registers.locate_late(event.entry);
  const bool has_running_waves =
      std::ranges::any_of(running_, [](const auto& slot) { return slot.second.has_value(); });
  result.is_cut |= (lost_wave_end_ || has_running_waves) && !result.lost_data;
  return std::move(result);
}

}  // namespace gputap::att
