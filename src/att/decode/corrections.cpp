#include "att/decode/corrections.h"

#include <algorithm>

#include "att/decode/timing.h"

namespace gputap::att {
namespace {

// The step of an instruction without a token: the gap since `free`, and the start of `next`.
Step carve_out(OpId op, bool is_message, int64_t free, Step& next) {
  const bool has_no_gap = next.time == free && next.duration > 1;
  const int64_t begin = is_message ? next.time : free;
  const uint32_t taken = is_message ? gfx9_issue_cycles : uint32_t{has_no_gap};
  next.duration -= std::min(next.duration, taken);
  next.time += taken;
  if (is_message) next.stall = next.duration;
  return {begin, cycles_between(begin, next.time), 0, op,
          is_message ? Category::message : Category::immediate};
}

// Each wait that lies within a span adds two borders to the timeline.
void mark_as_waiting(Wave& wave, std::span<const Step> waits) {
  struct Border {
    size_t span = 0;
    int64_t time = 0;
    WaveState state = WaveState::empty;
  };
  std::vector<Border> old{{0, wave.begin}}, added, all;
  old.reserve(wave.timeline.size() + 1);
  for (const auto [state, duration] : wave.timeline) {
    old.back().state = state;
    append(old, {old.size(), old.back().time + duration});
  }
  for (const Step& wait : waits) {
    const auto next = std::ranges::upper_bound(old, wait.time, {}, &Border::time);
    if (next == old.begin() || next == old.end() || next->time < wait.end()) continue;
    if (!added.empty() && wait.time < added.back().time) continue;
    added.push_back({next[-1].span, wait.time, WaveState::waiting});
    added.push_back({next[-1].span, wait.end(), next[-1].state});
  }
  all.resize(old.size() + added.size());
  std::ranges::merge(old, added, all.begin(), {}, &Border::span, &Border::span);
  wave.timeline.resize(all.size() - 1);
  for (size_t i = 1; i < all.size(); ++i)
    wave.timeline[i - 1] = {all[i - 1].state, all[i].time - all[i - 1].time};
}

// A scaled matrix instruction takes one turn out of the gap on each side of it.
void share_out_gaps(Wave& wave, const Code& code) {
  Step start{wave.begin}, end{wave.end};
  for (size_t i = 0; i <= wave.steps.size(); ++i) {
    Step& left = i > 0 ? wave.steps[i - 1] : start;
    Step& right = i < wave.steps.size() ? wave.steps[i] : end;
    for (Step* side : {&left, &right}) {
      if (left.end() >= right.time || code[side->op].traits.kind != OpKind::scaled_matrix) continue;
      side->duration += gfx9_issue_cycles;
      if (side == &right) right.time -= gfx9_issue_cycles;
    }
  }
}

void add_hidden_steps(Wave& wave, std::span<const HiddenStep> hidden, const Code& code) {
  std::vector<Step> steps, barrier_waits;
  steps.reserve(wave.steps.size() + hidden.size());
  auto rest = wave.steps.begin();
  for (const auto [next_step, op] : hidden) {
    const auto next = wave.steps.begin() + next_step;
    steps.insert(steps.end(), std::exchange(rest, next), next);
    const bool is_message = code[op].traits.kind == OpKind::message;
    steps.push_back(
        carve_out(op, is_message, steps.empty() ? wave.begin : steps.back().end(), *next));
    if (!is_message) barrier_waits.push_back(steps.back());
  }
  steps.insert(steps.end(), rest, wave.steps.end());
  wave.steps = std::move(steps);
  if (!barrier_waits.empty()) mark_as_waiting(wave, barrier_waits);
}

}  // namespace

void add_hidden_work(Wave& wave, std::span<const HiddenStep> hidden, const Code& code) {
  if (!hidden.empty()) add_hidden_steps(wave, hidden, code);
  if (code.has(OpKind::scaled_matrix)) share_out_gaps(wave, code);
  if (!code.has(OpKind::wide_move)) return;
  for (Step& step : wave.steps) {
    if (code[step.op].traits.kind == OpKind::wide_move)
      step.duration = std::max(step.duration, step.stall + 2);
  }
}

}  // namespace gputap::att
