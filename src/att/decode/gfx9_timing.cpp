// The timing pass for gfx9.
#include <ranges>

#include "att/decode/timing.h"

namespace gputap::att {
namespace {

constexpr int64_t no_stall = INT64_MIN;

// A wave does one thing at a time, so no event reaches past the next issue or immediate.
void cut_overlaps(std::span<Event> events) {
  uint64_t limit = INT64_MAX;
  for (Event& event : std::views::reverse(events)) {
    event.cycles = std::min<uint64_t>(event.cycles, limit - event.time);
    if (event.kind <= Event::save) limit = event.kind <= Event::immediate ? event.time : INT64_MAX;
  }
}

// Lengthens the step that an issue repeats, if there is one.
bool add_replay(const Event& issue, std::span<Step> steps) {
  constexpr unsigned first_replay = 19;
  constexpr size_t max_distance = 1024;  // It bounds the work for a token.
  static constexpr std::array<uint8_t, 6> replayed_operations = {0, 16, 2, 3, 4, 14};
  const unsigned replay = issue.operation - first_replay;
  if (replay >= replayed_operations.size()) return false;
  for (Step& step : std::views::reverse(steps.last(std::min(steps.size(), max_distance)))) {
    if (step.operation != replayed_operations[replay] || step.category > Category::flat) continue;
    const uint32_t extension = cycles_between(step.end(), issue.time + issue.cycles);
    step.duration += extension;
    step.stall += extension;
    return true;
  }
  return false;
}

// Lists the steps and the changes of state. Returns how many steps are described.
size_t list_steps(std::span<const Event> events, std::vector<StateChange>& changes,
                  std::vector<Step>& steps, Route& route) {
  int64_t last_stall = no_stall, earlier_stall = no_stall, last_issue = 0;
  size_t described = SIZE_MAX;
  const auto add_step = [&](const Event& event, int64_t begin, int64_t stall_end) {
    const uint32_t duration =
        std::max(cycles_between(begin, event.time + event.cycles), gfx9_issue_cycles);
    append(steps, {begin, duration, std::min(cycles_between(begin, stall_end), duration), no_op,
                   event.category, false, event.operation});
  };
  for (const Event& event : events) {
    const int64_t time = event.time;
    if (event.kind == Event::issue) [[likely]] {
      append(changes, {time, WaveState::executing});
      if (event.category == Category::none && !add_replay(event, steps)) continue;
      // A stall token in the cycle of an issue belongs to the issue after it.
      int64_t stall = std::exchange(earlier_stall, no_stall);
      if (last_stall < time) stall = std::exchange(last_stall, no_stall);
      if (event.category == Category::none) continue;
      if (stall == no_stall) {
        add_step(event, time, time);
      } else {
        add_step(event, steps.empty() ? stall : std::max(stall, steps.back().end()), time);
      }
      last_issue = time;
      if (event.operation == gfx9_jump) route.jump(steps.size());
    } else if (event.kind == Event::stall) {
      append(changes, {time, WaveState::stalled});
      if (time != last_stall) earlier_stall = std::exchange(last_stall, time);
    } else if (event.category == Category::immediate) {
      const bool follows_known_step = event.kind == Event::immediate && !steps.empty();
      int64_t begin = follows_known_step ? std::min(steps.back().end(), time) : time;
      // A message and the immediate after it are one step, as for s_barrier.
      const bool has_message = !steps.empty() && steps.back().category == Category::message;
      if (has_message) {
        steps.pop_back();
        begin = last_issue;
      }
      add_step(event, begin, time + gfx9_issue_cycles);
      steps.back().includes_message = has_message;
      append(changes, {begin, WaveState::waiting});
      append(changes, {time + gfx9_issue_cycles, WaveState::executing});
    } else if (event.kind == Event::undescribed_issue) {
      append(changes, {time, WaveState::executing});
      described = std::min(described, steps.size());
      steps.push_back({time});  // It keeps later steps away from the earlier ones.
    } else if (event.kind == Event::save) {
      add_step(event, time, time);
    } else {
      route.add(event, steps.size());
    }
  }
  return std::min(described, steps.size());
}

void close_wave(Wave& wave, StateChange last_change) {
  std::vector<Step>& steps = wave.steps;
  if (steps.size() == 1 && steps[0].category == Category::message) steps.clear();
  if (steps.empty()) return;
  Step& last = steps.back();
  const bool is_endpgm = last.category == Category::message;
  if (is_endpgm && last.stall == 0) {  // It issued once the memory operations were done.
    const int64_t begin = std::min(steps[steps.size() - 2].end(), last.time);
    last.duration = cycles_between(begin, last.end());
    last.time = begin;
  }
  std::vector<StateSpan>& spans = wave.timeline;
  if (spans.empty()) return;
  if (is_endpgm) {
    spans.back().duration -=
        std::min<int64_t>(spans.back().duration, cycles_between(last.time, last_change.time));
    spans.push_back({last.stall > 0 ? WaveState::stalled : WaveState::waiting, last.duration});
    last_change = {last.end(), WaveState::idle};
  }
  if (wave.end > last_change.time)
    spans.push_back({last_change.state, wave.end - last_change.time});
}

}  // namespace

[[gnu::flatten]] void time_gfx9_wave(std::span<Event> events, TimingColumns& columns, Wave& wave,
                                     Route& route) {
  cut_overlaps(events);
  wave.steps.resize(list_steps(events, columns.changes, wave.steps, route));
  make_spans<true>(columns.changes, wave.timeline);
  if (events.empty() || events.back().kind != Event::end) return;
  wave.end = events.back().time;
  close_wave(wave, columns.changes.back());
}

}  // namespace gputap::att
