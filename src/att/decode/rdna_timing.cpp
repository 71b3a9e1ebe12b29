// The timing pass for gfx11 and gfx12.
#include "att/decode/rdna_tables.h"
#include "att/decode/timing.h"

namespace gputap::att {
namespace {

class RdnaTiming {
 public:
  RdnaTiming(Wave& wave, Route& route)
      : wave_(wave), steps_(wave.steps), route_(route), timeline_{wave.timeline, wave.begin} {}

  void run(std::span<const Event> events) {
    for (const Event& event : events) {
      if (event.kind == Event::issue && !is_suspended_) {
        add_issue(event);
      } else if (event.kind == Event::stall) {
        timeline_.enter(WaveState::stalled, event.time);
      } else if (event.kind == Event::immediate && !is_suspended_) {
        add_immediate(event.time);
      } else {
        add_other(event);
      }
    }
  }

 private:
  void add_step(Category category, int64_t begin, int64_t issue, int64_t end) {
    append(steps_,
           {begin, cycles_between(begin, end), cycles_between(begin, issue), no_op, category});
  }

  void add_issue(const Event& issue) {
    const bool is_stalled = timeline_.state == WaveState::stalled;
    const int64_t begin = is_stalled ? std::min(timeline_.since, issue.time) : issue.time;
    add_step(issue.category, begin, issue.time, issue.time + issue.cycles);
    timeline_.enter(WaveState::executing, issue.time);
    if (issue.operation == rdna_jump) route_.jump(steps_.size());
  }

  void add_immediate(int64_t time) {
    const int64_t begin = steps_.empty() ? time : std::min(steps_.back().end(), time);
    add_step(Category::immediate, begin, time, time + 1);
    timeline_.enter(WaveState::waiting, begin);
    timeline_.enter(WaveState::executing, time + 1);
  }

  void add_other(const Event& event) {
    switch (event.kind) {
      case Event::destination: return is_suspended_ ? route_.skip() : route_.arrive(steps_.size());
      case Event::end: return end_wave(event.time);
      case Event::suspend: is_suspended_ = true; break;
      case Event::save:
        add_step(Category::context_switch, event.time, event.time, event.time + 1);
        is_suspended_ = true;
        break;
      case Event::restore:
        extend_context_switch(steps_, event.time + 1);
        is_suspended_ = true;
        break;
      case Event::resume:
        extend_context_switch(steps_, event.time + 1);
        route_.resume(steps_.size());
        is_suspended_ = false;
        break;
      default: break;
    }
  }

  void end_wave(int64_t time) {
    wave_.end = time;
    timeline_.enter(WaveState::empty, time);
    if (is_suspended_ || steps_.empty()) return;
    const int64_t begin = steps_.back().end();
    if (begin < time) add_step(Category::message, begin, begin, time);  // s_endpgm has no token.
  }

  Wave& wave_;
  std::vector<Step>& steps_;
  Route& route_;
  Timeline timeline_;
  bool is_suspended_ = false;  // Then the instructions in the slot are the trap handler's.
};

}  // namespace

[[gnu::flatten]] void time_rdna_wave(std::span<const Event> events, Wave& wave, Route& route) {
  RdnaTiming(wave, route).run(events);
}

}  // namespace gputap::att
