#pragma once

#include "att/decode/rdna_tables.h"
#include "att/decode/wave_builder.h"

namespace gputap::att {

// The timing rules of gfx11 and gfx12, where one token says when what was issued.
class RdnaWave : public WaveBuilder {
 public:
  void start(WaveSlot slot, int64_t time, CodeAddress entry) {
    open(slot, time, entry);
    is_trapped_ = false;
  }

  // The wave could issue from now on, so any further delay is a stall.
  void ready(int64_t time) { enter(WaveState::stalled, time); }

  void execute(int64_t time, RdnaOperation operation) {
    if (is_trapped_) return;
    const int64_t stall =
        state == WaveState::stalled ? std::max<int64_t>(time - state_since, 0) : 0;
    add_step(time - stall, stall + operation.cycles, stall, operation.category);
    enter(WaveState::executing, time);
  }

  // An immediate reports when it is done, and has waited since the previous step.
  void immediate(int64_t time) {
    if (is_trapped_) return;
    const int64_t start = steps.empty() ? time : std::min(time, steps.back().end());
    add_step(start, time + 1 - start, time - start, Category::immediate);
    enter(WaveState::waiting, start);
    enter(WaveState::executing, time + 1);
  }

  void jump(int64_t time, RdnaOperation operation) {
    execute(time, operation);
    if (!is_trapped_) expect_destination(steps.size());
  }

  void arrive(CodeAddress destination) {
    if (!is_trapped_) set_destination(destination);
  }

  void suspend() { is_trapped_ = true; }

  void trap(int64_t time) {
    add_step(time, 1, 0, Category::context_switch);
    suspend();
  }

  void extend_trap(int64_t time) {
    if (steps.empty() || steps.back().category != Category::context_switch) return;
    steps.back().duration = std::max(steps.back().end(), time + 1) - steps.back().time;
  }

  void return_from_trap(int64_t time) {
    extend_trap(time);
    expect_destination(steps.size());
    is_trapped_ = false;
  }

  // s_endpgm has no token, and lasts until the wave ends.
  void finish(int64_t time) {
    enter(WaveState::empty, time);
    end = time;
    has_ended = true;
    if (steps.empty() || is_trapped_ || steps.back().end() >= time) return;
    add_step(steps.back().end(), time - steps.back().end(), 0, Category::message);
  }

 private:
  bool is_trapped_ = false;
};

}  // namespace gputap::att
