// The timing pass for gfx9.
#include "att/decode/timing.h"

namespace gputap::att {
namespace {

class Gfx9Timing {
 public:
  Gfx9Timing(Wave& wave, Route& route)
      : wave_(wave), steps_(wave.steps), route_(route), timeline_{wave.timeline, wave.begin} {}

  void run(std::span<const Event> events) {
    for (const Event& event : events) {
      if (event.kind == Event::issue) {
        add_issue(event);
      } else if (event.kind == Event::stall) {
        add_stall(event.time);
      } else if (event.kind == Event::immediate || event.kind == Event::early_immediate) {
        add_immediate(event.time, event.kind == Event::immediate && !steps_.empty());
      } else {
        add_other(event);
      }
    }
    drop_undescribed();
  }

 private:
  static constexpr int64_t no_stall = INT64_MIN;

  void add_stall(int64_t time) {
    timeline_.enter(WaveState::stalled, time);
    if (time != last_stall_) earlier_stall_ = std::exchange(last_stall_, time);
  }

  // A stall token in the cycle of an issue belongs to the issue after it.
  int64_t take_stall(int64_t issue) {
    const int64_t earlier = std::exchange(earlier_stall_, no_stall);
    return last_stall_ < issue ? std::exchange(last_stall_, no_stall) : earlier;
  }

  void cut_last_step(int64_t time) {
    if (steps_.empty() || steps_.back().end() <= time) return;
    Step& step = steps_.back();
    step.duration = std::max(cycles_between(step.time, time), gfx9_issue_cycles);
    step.stall = std::min(step.stall, step.duration);
  }

  void add_issue(const Event& issue) {
    timeline_.enter(WaveState::executing, issue.time);
    cut_last_step(issue.time);
    if (issue.category == Category::none) return add_if_replay(issue);
    int64_t begin = take_stall(issue.time);
    if (begin == no_stall) {
      begin = issue.time;
    } else if (!steps_.empty()) {
      begin = std::max(begin, steps_.back().end());
    }
    append(steps_,
           {begin, std::max(cycles_between(begin, issue.time + issue.cycles), gfx9_issue_cycles),
            cycles_between(begin, issue.time), no_op, issue.category});
    last_step_of_[issue.operation] = steps_.size();
    last_issue_ = issue.time;
    if (issue.operation == gfx9_jump) route_.jump(steps_.size());
  }

  void add_if_replay(const Event& issue) {
    constexpr unsigned first_replay = 19;
    static constexpr std::array<uint8_t, 6> replayed_operations = {0, 16, 2, 3, 4, 14};
    const unsigned replay = issue.operation - first_replay;
    if (replay >= replayed_operations.size()) return;
    const size_t last = last_step_of_[replayed_operations[replay]];
    if (last == 0) return;
    take_stall(issue.time);
    Step& step = steps_[last - 1];
    step.duration = std::max(step.duration, cycles_between(step.time, issue.time + issue.cycles));
    step.stall = step.duration;
  }

  void add_immediate(int64_t time, bool follows_known_step) {
    int64_t begin = time;
    if (follows_known_step) {
      cut_last_step(time);
      begin = std::min(steps_.back().end(), time);
    }
    // A message and the immediate after it are one step, as for s_barrier.
    const bool has_message = !steps_.empty() && steps_.back().category == Category::message;
    if (has_message) {
      steps_.pop_back();
      begin = last_issue_;
    }
    const uint32_t duration = cycles_between(begin, time + gfx9_issue_cycles);
    append(steps_, {begin, duration, duration, no_op, Category::immediate, has_message});
    // The span has the step's full duration, even if a change of state lies inside it.
    timeline_.enter(WaveState::executing, begin);
    append(timeline_.spans, {WaveState::waiting, duration});
    timeline_.since = begin + duration;
  }

  void add_other(const Event& event) {
    switch (event.kind) {
      case Event::undescribed_issue:
        timeline_.enter(WaveState::executing, event.time);
        described_steps_ = std::min(described_steps_, steps_.size());
        steps_.push_back({event.time});  // It keeps later steps away from the earlier ones.
        break;
      case Event::save:
        steps_.push_back({event.time, gfx9_issue_cycles, 0, no_op, Category::context_switch});
        break;
      case Event::resume:
        extend_context_switch(steps_, event.time + gfx9_issue_cycles);
        route_.resume(steps_.size());
        break;
      case Event::destination: route_.arrive(steps_.size()); break;
      case Event::end: end_wave(event.time); break;
      default: break;
    }
  }

  void drop_undescribed() { steps_.resize(std::min(steps_.size(), described_steps_)); }

  void end_wave(int64_t time) {
    wave_.end = time;
    drop_undescribed();
    if (steps_.size() == 1 && steps_[0].category == Category::message) steps_.clear();
    if (steps_.empty()) return;
    Step& last = steps_.back();
    const bool is_endpgm = last.category == Category::message;
    if (is_endpgm && last.stall == 0) {  // It issued once the memory operations were done.
      const int64_t begin = std::min(steps_[steps_.size() - 2].end(), last.time);
      last.duration = cycles_between(begin, last.end());
      last.time = begin;
    }
    std::vector<StateSpan>& spans = timeline_.spans;
    if (spans.empty()) return;
    if (is_endpgm) {
      spans.back().duration -=
          std::min<int64_t>(spans.back().duration, cycles_between(last.time, timeline_.since));
      spans.push_back({last.stall > 0 ? WaveState::stalled : WaveState::waiting, last.duration});
      timeline_.state = WaveState::idle;
      timeline_.since = last.end();
    }
    if (time > timeline_.since) spans.push_back({timeline_.state, time - timeline_.since});
  }

  Wave& wave_;
  std::vector<Step>& steps_;
  Route& route_;
  Timeline timeline_;
  int64_t last_stall_ = no_stall;
  int64_t earlier_stall_ = no_stall;
  int64_t last_issue_ = 0;
  size_t described_steps_ = SIZE_MAX;
  std::array<size_t, 32> last_step_of_{};  // By operation: its index plus 1, or 0.
};

}  // namespace

[[gnu::flatten]] void time_gfx9_wave(std::span<const Event> events, Wave& wave, Route& route) {
  Gfx9Timing(wave, route).run(events);
}

}  // namespace gputap::att
