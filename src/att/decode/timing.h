// The passes that turn a wave's events into its steps, its timeline and its route.
#pragma once

#include <algorithm>

#include "att/decode/route.h"
#include "att/decode/wave_log.h"

namespace gputap::att {

// `wave` has its place and its start, and is otherwise empty.
using TimingPass = void(std::span<const Event> events, Wave& wave, Route& route);
TimingPass time_gfx9_wave, time_rdna_wave;

inline constexpr uint32_t gfx9_issue_cycles = 4;  // Each SIMD has a turn this often.
inline constexpr unsigned gfx9_jump = 7;

// A damaged stream's clock can go back, or leap further than a step can hold.
inline uint32_t cycles_between(int64_t from, int64_t to) {
  return std::clamp<int64_t>(to - from, 0, UINT32_MAX);
}

inline void extend_context_switch(std::vector<Step>& steps, int64_t until) {
  if (steps.empty() || steps.back().category != Category::context_switch) return;
  steps.back().duration = std::max(steps.back().duration, cycles_between(steps.back().time, until));
}

// Turns changes of state into spans. The present state is not among the spans until it ends.
struct Timeline {
  std::vector<StateSpan>& spans;
  int64_t since = 0;
  WaveState state = WaveState::idle;

  void enter(WaveState next, int64_t time) {
    if (time > since) {
      if (spans.empty() || spans.back().state != state) append(spans, {state});
      spans.back().duration += time - std::exchange(since, time);
    }
    state = next;
  }
};

}  // namespace gputap::att
