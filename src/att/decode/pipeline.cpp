#include "att/decode/pipeline.h"

#include "att/decode/corrections.h"

namespace gputap::att {
namespace {

// Where AMD's tools end a wave whose end is not in the stream.
int64_t assumed_end(const Wave& wave) {
  return wave.steps.empty() ? wave.begin : std::ranges::max(wave.steps, {}, &Step::end).end() + 4;
}

}  // namespace

Pipeline::Pipeline(int generation, bool omits_barrier_waits, Code& code, const WaveHandler& handler)
    : result{.generation = generation},
      code_(code),
      handler_(handler),
      timing_pass_(generation == 9 ? time_gfx9_wave : time_rdna_wave),
      matcher_(generation, omits_barrier_waits, code) {
  code.set_generation(generation);
}

void Pipeline::finish_wave(WaveLog& log, uint64_t bytes_read) {
  if (!std::exchange(log.has_wave, false)) return;
  for (CodeAddress& address : log.addresses) address = addresses.resolve_late(address);
  wave_.place = log.place;
  wave_.begin = log.begin;
  wave_.steps.clear();
  wave_.timeline.clear();
  Route route(log.addresses);
  timing_pass_(log.events, wave_, route);
  if (!log.has_end) {
    wave_.end = assumed_end(wave_);
    misses_wave_end_ = true;
  }
  add_hidden_steps(wave_, matcher_.match(wave_.steps, route), code_);
  add_hidden_cycles(wave_, code_);
  handler_(wave_, bytes_read);
}

StreamResult Pipeline::finish_stream() {
  result.is_cut |= !result.lost_data && (misses_wave_end_ || occupancy.has_running_waves());
  result.occupancy = occupancy.take_events();
  for (OccupancyEvent& event : result.occupancy) event.entry = addresses.resolve_late(event.entry);
  return std::move(result);
}

}  // namespace gputap::att
