#pragma once

#include <algorithm>
#include <vector>

#include "att/wave.h"

namespace gputap::att {

// Where the stream states the address of a step: at the wave's entry and after an indirect jump.
struct Anchor {
  size_t step = 0;
  CodeAddress place;  // Unknown until its token arrives.
};

// A wave while its tokens arrive. Each slot has one, which keeps its memory from wave to wave.
struct WaveBuilder : Wave {
  std::vector<Anchor> anchors;
  bool is_open = false;
  bool has_ended = false;
  WaveState state = WaveState::idle;
  int64_t state_since = 0;

  void open(WaveSlot slot, int64_t time, CodeAddress entry) {
    place = slot;
    begin = end = state_since = time;
    steps.clear();
    timeline.clear();
    anchors.assign(1, {0, entry});
    is_open = true;
    has_ended = false;
    state = WaveState::idle;
    known_anchors_ = 1;
  }

  void add_step(int64_t time, int64_t duration, int64_t stall, Category category) {
    Step& step = steps.emplace_back();
    step.time = time;
    step.duration = duration;
    step.stall = stall;
    step.category = category;
  }

  // The time up to `time` goes to the old state. A state never begins before the previous one.
  void enter(WaveState next, int64_t time) {
    if (time > state_since) {
      if (timeline.empty() || timeline.back().state != state) timeline.emplace_back().state = state;
      timeline.back().duration += time - state_since;
      state_since = time;
    }
    state = next;
  }

  // The token of a jump and the token with its destination arrive apart, and in order.
  void expect_destination(size_t step) { anchors.push_back({step, {}}); }
  void set_destination(CodeAddress destination) {
    if (known_anchors_ == anchors.size()) expect_destination(steps.size());
    anchors[known_anchors_++].place = destination;
  }

 private:
  size_t known_anchors_ = 0;
};

}  // namespace gputap::att
