#pragma once

#include <optional>
#include <unordered_map>

#include "att/decode/registers.h"
#include "att/decode/stitcher.h"

namespace gputap::att {

// What the decoders of all generations keep, and how they hand on their results.
class StreamState {
 public:
  StreamState(int generation, bool omits_barrier_waits, Code& code, const WaveHandler& handler);

  Registers registers;
  StreamResult result;

  // The entry address of the wave in a slot, if one runs there.
  std::optional<CodeAddress> running_in(WaveSlot slot) const;
  void record_start(WaveSlot slot, int64_t time, CodeAddress entry);
  void record_end(WaveSlot slot, int64_t time);

  // Does nothing if the wave is not open.
  void deliver(WaveBuilder& wave, uint64_t bytes_read);
  StreamResult finish();

 private:
  Stitcher stitcher_;
  const WaveHandler& handler_;
  std::unordered_map<uint32_t, std::optional<CodeAddress>> running_;
  std::vector<OccupancyEvent> unseen_starts_;
  bool lost_wave_end_ = false;
};

}  // namespace gputap::att
