#include "att/decode/gfx9_wave.h"

namespace gputap::att {
namespace {

constexpr int64_t round_cycles = 4;
constexpr unsigned jump_type = 7;
constexpr unsigned trap_type = 29;

struct InstructionType {
  Category category = Category::none;
  uint8_t report_delay = 0;  // Cycles from issue to the token, which are no part of the duration.
  int8_t replays = -1;       // The type that this one repeats after a page fault.
};

constexpr auto instruction_types = [] {
  using enum Category;
  std::array<InstructionType, 32> types{};
  types[0] = types[16] = {scalar_memory, 5};
  types[1] = types[17] = {scalar, 5};
  types[2] = types[3] = {vector_memory, 0};
  types[4] = types[14] = {flat, 0};
  types[5] = types[18] = types[28] = {vector, 2};
  types[6] = {lds, 1};
  types[jump_type] = {scalar, 0};
  types[12] = {branch_taken, 1};
  types[13] = {branch_not_taken, 1};
  types[15] = {message, 1};
  types[trap_type] = {context_switch, 0};
  size_t replay = 19;
  for (const int8_t original : {0, 16, 2, 3, 4, 14}) types[replay++].replays = original;
  return types;
}();

void end_before(Step& step, int64_t time) {
  if (time >= step.end()) return;
  step.duration = std::max(time - step.time, round_cycles);
  step.stall = std::min(step.stall, step.duration);
}

}  // namespace

void Gfx9Wave::start(WaveSlot slot, int64_t time, CodeAddress entry) {
  open(slot, time, entry);
  trap_ = Trap::none;
  described_ = 0;
  stalls_.clear();
  last_of_type_ = {};
}

[[gnu::flatten]] void Gfx9Wave::stall(int64_t time) {
  enter(WaveState::stalled, time);
  stalls_.push_back(time);
}

[[gnu::flatten]] void Gfx9Wave::issue(int64_t time) {
  enter(WaveState::executing, time);
  steps.emplace_back().time = time;
}

void Gfx9Wave::immediate(int64_t time) {
  const Category previous = steps.empty() ? Category::none : steps.back().category;
  int64_t start = time;
  if (previous == Category::message) {
    start = steps.back().time + steps.back().stall;
    steps.pop_back();
  } else if (previous != Category::none) {
    end_before(steps.back(), time);
    start = std::min(steps.back().end(), time);
  }
  const int64_t cycles = time + round_cycles - start;
  add_step(start, cycles, cycles, Category::immediate);
  steps.back().follows_message = previous == Category::message;
  enter(WaveState::executing, start);
  timeline.push_back({WaveState::waiting, cycles});
  state_since = start + cycles;
}

[[gnu::flatten]] void Gfx9Wave::instruction(int64_t time, unsigned type, unsigned& phase) {
  if (is_trapped()) [[unlikely]] {
    if (trap_ != Trap::awaiting_return || type != jump_type) return;
    trap_ = Trap::none;
    expect_destination(steps.size());
    if (!steps.empty() && steps.back().category == Category::context_switch) {
      steps.back().duration = time + round_cycles - steps.back().time;
    }
    return;
  }
  while (described_ < steps.size() && steps[described_].category != Category::none) ++described_;
  if (described_ >= steps.size()) return;
  const size_t index = described_;
  Step& step = steps[index];
  // Steps that overlap show that the phase was guessed too low.
  if (steps.size() >= 2 && step.time < steps[steps.size() - 2].end()) ++phase;
  if (index > 0) end_before(steps[index - 1], step.time);

  const InstructionType& meaning = instruction_types[type];
  if (meaning.category == Category::none) [[unlikely]] {
    if (meaning.replays >= 0) replay(index, meaning.replays, time);
    steps.erase(steps.begin() + index);
    return;
  }
  last_of_type_[type] = ++described_;
  step.category = meaning.category;
  const int64_t delay = ((phase + place.simd) % 4 + meaning.report_delay) / 4 * round_cycles;
  step.duration = round_cycles;
  if (step.category != Category::message) {
    step.duration += std::max<int64_t>(time - step.time - delay, 0);
  }
  if (type == jump_type) expect_destination(index + 1);
  if (type == trap_type) trap_ = Trap::awaiting_return;
  if (!stalls_.empty()) charge_stalls(index);
}

// The step begins at the last stall before its issue.
void Gfx9Wave::charge_stalls(size_t index) {
  Step& step = steps[index];
  const auto later = std::ranges::find_if(stalls_, [&](int64_t at) { return at >= step.time; });
  if (later == stalls_.begin()) return;
  const int64_t start = std::max(later[-1], index > 0 ? steps[index - 1].end() : 0);
  stalls_.erase(stalls_.begin(), later);
  step.stall = std::max<int64_t>(step.time - start, 0);
  step.duration = std::max(step.end() - start, round_cycles);
  step.time = start;
}

void Gfx9Wave::replay(size_t index, unsigned original_type, int64_t time) {
  const size_t after = std::exchange(last_of_type_[original_type], 0);
  if (after == 0 || after >= index) return;
  Step& original = steps[after - 1];
  const int64_t added = std::max<int64_t>(time + round_cycles - original.end(), 0);
  original.duration += added;
  original.stall += added;
}

void Gfx9Wave::switch_context(int64_t time) {
  if (trap_ == Trap::save_requested) {
    add_step(time, round_cycles, 0, Category::context_switch);
    trap_ = Trap::saved;
  } else if (trap_ == Trap::saved) {
    trap_ = Trap::awaiting_return;
  }
}

void Gfx9Wave::drop_unfinished() {
  const auto first = steps.begin() + std::min(described_, steps.size());
  steps.erase(std::ranges::find(first, steps.end(), Category::none, &Step::category), steps.end());
}

void Gfx9Wave::finish(int64_t time) {
  end = time;
  has_ended = true;
  drop_unfinished();
  // As on later GPUs, an s_endpgm that follows no other instruction is not counted.
  if (steps.size() == 1 && steps[0].category == Category::message) steps.clear();
  if (steps.empty() || timeline.empty()) return;
  // s_endpgm issues only once the wave's memory operations are done: that wait is its duration.
  if (Step& last = steps.back(); last.category == Category::message) {
    if (last.stall == 0 && steps[steps.size() - 2].end() < last.time) {
      const int64_t start = steps[steps.size() - 2].end();
      last.duration = last.end() - start;
      last.time = start;
    }
    timeline.back().duration -= std::min(state_since - last.time, timeline.back().duration);
    timeline.push_back({last.stall > 0 ? WaveState::stalled : WaveState::waiting, last.duration});
    state_since = last.end();
    state = WaveState::idle;
  }
  if (time > state_since) timeline.push_back({state, time - state_since});
}

}  // namespace gputap::att
