// The passes that turn a wave's events into its steps, its timeline and its route.
#pragma once

#include "att/decode/route.h"

namespace gputap::att {

inline constexpr uint32_t gfx9_issue_cycles = 4;  // Each SIMD has a turn this often.
inline constexpr unsigned gfx9_jump = 7;

struct StateChange {
  int64_t time = 0;
  WaveState state = WaveState::idle;
  uint32_t next_step = 0;  // gfx11 and later.
};

// What the passes hand to each other. It serves one wave after another, to keep its memory.
struct TimingColumns {
  std::vector<StateChange> changes;  // The first is the wave's start.
  std::vector<uint32_t> waits;       // Indices of the changes whose steps wait for the one before.
  std::vector<uint32_t> stalls;      // Indices of the changes to `stalled`.
};

// `wave` has its place and its start, and is otherwise empty.
using TimingPass = void(std::span<Event> events, TimingColumns& columns, Wave& wave, Route& route);
TimingPass time_gfx9_wave, time_rdna_wave;

// Moves each change to when it takes effect, the running maximum of the times, and makes spans of
// the differences. With `keeps_waits`, each wait is a span of its own and of its full length.
template <bool keeps_waits>
void make_spans(std::span<StateChange> changes, std::vector<StateSpan>& spans) {
  const auto is_kept = [](WaveState state) { return keeps_waits && state == WaveState::waiting; };
  spans.resize(changes.size() - 1);
  int64_t border = changes[0].time, given = border;
  for (size_t i = 0; i < spans.size(); ++i) {
    const int64_t from = is_kept(changes[i].state) ? given : border;
    given = changes[i + 1].time;
    changes[i + 1].time = border = std::max(border, given);
    spans[i] = {changes[i].state, given - from};
  }
  size_t count = 0;
  for (const StateSpan span : spans) {
    if (span.duration <= 0) continue;
    const bool joins = count > 0 && spans[count - 1].state == span.state && !is_kept(span.state);
    if (joins) spans[count - 1].duration += span.duration;
    if (!joins) spans[count++] = span;
  }
  spans.resize(count);
}

}  // namespace gputap::att
