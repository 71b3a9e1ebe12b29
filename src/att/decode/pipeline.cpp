#include "att/decode/pipeline.h"

#include "att/decode/corrections.h"

namespace gputap::att {
namespace {

// Where AMD's tools end a wave whose end is not in the stream.
int64_t assumed_end(const Wave& wave) {
  return wave.steps.empty() ? wave.begin : std::ranges::max(wave.steps, {}, &Step::end).end() + 4;
}

// Leaves of each absence a context switch that lasts until the return.
void fold_absences(WaveLog& log, bool keeps_stalls) {
  for (const WaveLog::Absence& absence : log.absences) {
    Event* step = absence.first > 0 ? &log.events[absence.first - 1] : nullptr;
    for (size_t i = absence.first; i < std::min(absence.end, log.events.size()); ++i) {
      Event& event = log.events[i];
      if (event.kind == Event::save) {
        step = &event;
      } else if (event.kind == Event::restore || event.kind == Event::resume) {
        if (step == nullptr || step->category != Category::context_switch) continue;
        step->cycles =
            std::max(step->cycles, cycles_between(step->time, event.time + event.cycles));
      } else {
        event.category = Category::none;
        if (event.kind == Event::destination) event.kind = Event::handler_destination;
        if (event.kind < Event::save || (event.kind == Event::stall && !keeps_stalls))
          event.kind = Event::handler_other;
      }
    }
  }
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
  columns_.changes.assign(1, {log.begin});
  columns_.waits.clear();
  columns_.stalls.clear();
  fold_absences(log, result.generation > 9);
  Route route(log.addresses);
  timing_pass_(log.events, columns_, wave_, route);
  if (!log.has_end) {
    wave_.end = assumed_end(wave_);
    misses_wave_end_ = true;
  }
  add_hidden_work(wave_, matcher_.match(wave_.steps, route), code_);
  handler_(wave_, bytes_read);
}

StreamResult Pipeline::finish_stream() {
  result.is_cut |= !result.lost_data && (misses_wave_end_ || occupancy.has_running_waves());
  result.occupancy = occupancy.take_events();
  for (OccupancyEvent& event : result.occupancy) event.entry = addresses.resolve_late(event.entry);
  return std::move(result);
}

}  // namespace gputap::att
