// The timing pass for gfx11 and gfx12.
#include "att/decode/rdna_tables.h"
#include "att/decode/timing.h"

namespace gputap::att {
namespace {

// Puts each step and each change of state at its token.
void list_at_tokens(std::span<const Event> events, TimingColumns& columns, Wave& wave,
                    Route& route) {
  auto& [changes, waits, stalls] = columns;
  std::vector<Step>& steps = wave.steps;
  for (const Event& event : events) {
    const uint32_t step = steps.size();
    if (event.kind == Event::issue) {
      append(changes, {event.time, WaveState::executing, step});
      if (event.operation == rdna_jump) route.jump(step + 1);
    } else if (event.kind == Event::stall) {
      stalls.push_back(changes.size());
      append(changes, {event.time, WaveState::stalled});
      continue;
    } else if (event.kind == Event::immediate) {
      if (step > 0) waits.push_back(changes.size());
      append(changes, {event.time, WaveState::waiting, step});
      append(changes, {event.time + event.cycles, WaveState::executing});
    } else if (event.kind == Event::end) {
      wave.end = event.time;
      append(changes, {event.time, WaveState::empty, step});
      if (event.category == Category::none || step == 0 || steps.back().end() >= wave.end) continue;
      waits.push_back(changes.size() - 1);  // The gap before the end is s_endpgm.
    } else if (event.kind != Event::save) {
      route.add(event, step);
      continue;
    }
    append(steps, {event.time, event.cycles, 0, no_op, event.category});
  }
}

// Gives a step the time since then, if any, as its stall.
void reach_back(Step& step, int64_t since) {
  step.stall = cycles_between(since, step.time);
  step.duration = cycles_between(std::min(since, step.time), step.end());
  step.time = std::min(since, step.time);
}

}  // namespace

[[gnu::flatten]] void time_rdna_wave(std::span<Event> events, TimingColumns& columns, Wave& wave,
                                     Route& route) {
  list_at_tokens(events, columns, wave, route);
  auto& [changes, waits, stalls] = columns;
  for (const uint32_t wait : waits) {
    StateChange& change = changes[wait];
    Step& step = wave.steps[change.next_step];
    reach_back(step, wave.steps[change.next_step - 1].end());
    if (change.state == WaveState::waiting) change.time = step.time;
    if (change.state == WaveState::empty) step.stall = 0;
  }
  make_spans<false>(changes, wave.timeline);
  for (const uint32_t stall : stalls) {
    if (stall + 1 < changes.size() && changes[stall + 1].state == WaveState::executing)
      reach_back(wave.steps[changes[stall + 1].next_step], changes[stall].time);
  }
}

}  // namespace gputap::att
