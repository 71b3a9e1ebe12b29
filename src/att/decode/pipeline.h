#pragma once

#include "att/decode/address_map.h"
#include "att/decode/matcher.h"
#include "att/decode/occupancy.h"
#include "att/decode/timing.h"

namespace gputap::att {

// What all generations share. A decoder fills in the public members as it reads tokens, and sends
// each finished log through the passes: timing, matching, corrections, and then the handler.
class Pipeline {
 public:
  Pipeline(int generation, bool omits_barrier_waits, Code& code, const WaveHandler& handler);

  // Does nothing if the log has no wave, and leaves it so.
  [[gnu::noinline]] void finish_wave(WaveLog& log, uint64_t bytes_read);
  StreamResult finish_stream();

  AddressMap addresses;
  Occupancy occupancy;
  StreamResult result;

 private:
  Code& code_;
  const WaveHandler& handler_;
  TimingPass* timing_pass_;
  Matcher matcher_;
  TimingColumns columns_;
  Wave wave_;
  bool misses_wave_end_ = false;
};

}  // namespace gputap::att
