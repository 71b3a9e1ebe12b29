#include "att/decode/corrections.h"

#include "att/decode/timing.h"

namespace gputap::att {
namespace {

void give_up_first_cycles(Step& step, uint32_t cycles) {
  step.time += cycles;
  step.duration -= std::min(step.duration, cycles);
}

Step split_off_message(OpId op, Step& joined) {
  const Step message{joined.time, gfx9_issue_cycles, 0, op, Category::message};
  give_up_first_cycles(joined, message.duration);
  joined.stall = joined.duration;
  return message;
}

Step barrier_wait_between(OpId op, int64_t previous_end, Step& next) {
  if (next.time == previous_end && next.duration > 1) give_up_first_cycles(next, 1);
  return {previous_end, cycles_between(previous_end, next.time), 0, op, Category::immediate};
}

void mark_as_waiting(Wave& wave, std::span<const Step> waits) {
  std::vector<StateSpan> spans;
  spans.reserve(wave.timeline.size() + 2 * waits.size());
  int64_t begin = wave.begin;
  for (const auto [state, duration] : wave.timeline) {
    const int64_t end = begin + duration;
    for (; !waits.empty() && waits.front().time < end; waits = waits.subspan(1)) {
      const Step& wait = waits.front();
      if (wait.time < begin || wait.end() > end) continue;
      spans.push_back({state, wait.time - begin});
      spans.push_back({WaveState::waiting, wait.duration});
      begin = wait.end();
    }
    spans.push_back({state, end - begin});
    begin = end;
  }
  wave.timeline = std::move(spans);
}

void add_scale_load(Step& step, int64_t previous_end, int64_t next_begin) {
  const int64_t gap_after = next_begin - step.end();
  const bool begins_earlier = step.time > previous_end;
  if (begins_earlier) {
    step.time -= gfx9_issue_cycles;
    step.duration += gfx9_issue_cycles;
  }
  if (gap_after >= (begins_earlier ? 1 : gfx9_issue_cycles)) step.duration += gfx9_issue_cycles;
}

}  // namespace

void add_hidden_steps(Wave& wave, std::span<const HiddenStep> hidden, const Code& code) {
  if (hidden.empty()) return;
  std::vector<Step> steps, barrier_waits;
  steps.reserve(wave.steps.size() + hidden.size());
  auto rest = wave.steps.begin();
  for (const auto [next_step, op] : hidden) {
    const auto next = wave.steps.begin() + next_step;
    steps.insert(steps.end(), std::exchange(rest, next), next);
    if (code[op].traits.kind == OpKind::message) {
      steps.push_back(split_off_message(op, *next));
    } else {
      const int64_t previous_end = steps.empty() ? wave.begin : steps.back().end();
      steps.push_back(barrier_waits.emplace_back(barrier_wait_between(op, previous_end, *next)));
    }
  }
  steps.insert(steps.end(), rest, wave.steps.end());
  wave.steps = std::move(steps);
  if (!barrier_waits.empty()) mark_as_waiting(wave, barrier_waits);
}

void add_hidden_cycles(Wave& wave, const Code& code) {
  const std::span<Step> steps = wave.steps;
  for (size_t i = 0; i < steps.size(); ++i) {
    const OpKind kind = code[steps[i].op].traits.kind;
    if (kind == OpKind::scaled_matrix) {
      add_scale_load(steps[i], i > 0 ? steps[i - 1].end() : wave.begin,
                     i + 1 < steps.size() ? steps[i + 1].time : wave.end);
    } else if (kind == OpKind::wide_move) {
      steps[i].duration = std::max(steps[i].duration, steps[i].stall + 2);
    }
  }
}

}  // namespace gputap::att
