#include "att/decode/stitcher.h"

namespace gputap::att {
namespace {

// So many instructions in a row may be passed over before the walk gives up.
constexpr int max_passed_over = 1000;
constexpr size_t max_lookahead = 64;
constexpr uint32_t gfx9_issue_cycles = 4;

template <typename... Categories>
constexpr uint16_t any_of(Categories... categories) {
  return ((1U << static_cast<unsigned>(categories)) | ...);
}

// The categories under which an instruction appears.
constexpr uint16_t categories_of(OpKind kind) {
  using enum Category;
  switch (kind) {
    case OpKind::silent: return 0;
    case OpKind::scalar_memory: return any_of(scalar_memory);
    case OpKind::scalar:
    case OpKind::indirect_jump: return any_of(scalar);
    case OpKind::vector_memory: return any_of(vector_memory, flat);
    case OpKind::flat: return any_of(flat);
    case OpKind::lds: return any_of(lds);
    case OpKind::vector:
    case OpKind::scaled_matrix:
    case OpKind::wide_move: return any_of(vector);
    case OpKind::immediate:
    case OpKind::message:
    case OpKind::barrier:
    case OpKind::barrier_wait: return any_of(immediate, message);
    case OpKind::bvh: return any_of(bvh);
    case OpKind::branch: return any_of(branch_taken, branch_not_taken);
  }
  return 0;
}

constexpr auto category_table = [] {
  std::array<uint16_t, static_cast<size_t>(OpKind::wide_move) + 1> table{};
  for (size_t kind = 0; kind < table.size(); ++kind) table[kind] = categories_of(OpKind(kind));
  return table;
}();

bool fits(OpKind kind, Category category) {
  return (category_table[static_cast<size_t>(kind)] & any_of(category)) != 0;
}

// From gfx10 on, these appear as immediates when the hardware skips them.
bool can_be_skipped(OpKind kind) {
  return kind == OpKind::scalar_memory || kind == OpKind::vector_memory || kind == OpKind::flat ||
         kind == OpKind::lds || kind == OpKind::vector;
}

// The load of the scale takes an issue slot before the token's, where the wave has room for it.
void widen_scaled_matrix(Wave& wave, size_t index) {
  Step& step = wave.steps[index];
  const int64_t earliest = index > 0 ? wave.steps[index - 1].end() : wave.begin;
  const int64_t latest = index + 1 < wave.steps.size() ? wave.steps[index + 1].time : wave.end;
  if (step.time > earliest) {
    step.time -= gfx9_issue_cycles;
    step.duration += gfx9_issue_cycles;
    if (step.end() < latest) step.duration += gfx9_issue_cycles;
  } else if (step.end() + gfx9_issue_cycles <= latest) {
    step.duration += gfx9_issue_cycles;
  }
}

}  // namespace

void Stitcher::stitch(WaveBuilder& wave) {
  omitted_.clear();
  OpId op = no_op;
  for (size_t i = 0, index = 0; i < wave.anchors.size() && index < wave.steps.size(); ++i) {
    const size_t end = i + 1 < wave.anchors.size()
                           ? std::clamp(wave.anchors[i + 1].step, index, wave.steps.size())
                           : wave.steps.size();
    if (wave.anchors[i].place != CodeAddress{}) op = code_.at(wave.anchors[i].place);
    op = walk(wave, std::exchange(index, end), end, op);
  }
  if (!omitted_.empty()) restore_omitted(wave);
}

// Returns the instruction that would come next.
OpId Stitcher::walk(Wave& wave, size_t index, size_t end, OpId op) {
  int passed_over = 0;
  while (index < end && op != no_op) {
    Step& step = wave.steps[index];
    const OpKind kind = code_[op].traits.kind;
    if (kind <= OpKind::branch && fits(kind, step.category) && !step.follows_message) [[likely]] {
      step.op = op;
      op = step.category == Category::branch_taken ? code_.target(op) : code_.next(op);
      ++index;
      passed_over = 0;
    } else if (kind == OpKind::silent) {
      op = code_.next(op);
    } else if (step.category == Category::context_switch) {
      ++index;
    } else if (kind == OpKind::barrier_wait && fits_without_token(wave, index, op)) {
      omitted_.push_back({index, op});
      op = code_.next(op);
    } else if (step.follows_message && kind == OpKind::message) {
      // The message was this instruction's own, and the wait is the next one's.
      omitted_.push_back({index, op});
      step.follows_message = false;
      op = code_.next(op);
    } else if (accept_special(wave, index, op)) {
      step.op = op;
      op = kind == OpKind::indirect_jump ? no_op : code_.next(op);
      ++index;
      passed_over = 0;
    } else if (!swap_to_fit(wave, index, op)) {
      if (code_[op].traits.always_traced || ++passed_over == max_passed_over) return no_op;
      op = code_.next(op);
    }
  }
  return op;
}

bool Stitcher::accept_special(Wave& wave, size_t index, OpId op) {
  Step& step = wave.steps[index];
  const OpKind kind = code_[op].traits.kind;
  if (!fits(kind, step.category)) {
    return generation_ > 9 && step.category == Category::immediate && can_be_skipped(kind);
  }
  if (kind == OpKind::scaled_matrix) widen_scaled_matrix(wave, index);
  if (kind == OpKind::wide_move) step.duration = std::max(step.duration, step.stall + 2);
  return true;
}

// Even in a trace that leaves barrier waits out, some have a token. The steps after tell which.
bool Stitcher::fits_without_token(const Wave& wave, size_t index, OpId barrier) {
  if (!omits_barrier_waits_) return false;
  if (wave.steps[index].category != Category::immediate) return true;
  const OpId next = code_.next(barrier);
  return exact_fits(wave, index, next) >= exact_fits(wave, index + 1, next);
}

// How many steps in a row are just what the code leads to expect, up to the next barrier wait.
size_t Stitcher::exact_fits(const Wave& wave, size_t index, OpId op) {
  size_t count = 0;
  while (count < max_lookahead && index + count < wave.steps.size() && op != no_op) {
    const OpKind kind = code_[op].traits.kind;
    const Category category = wave.steps[index + count].category;
    if (kind == OpKind::silent) {
      op = code_.next(op);
      continue;
    }
    if (kind == OpKind::barrier_wait || !fits(kind, category) ||
        (kind == OpKind::message) != (category == Category::message)) {
      break;
    }
    op = category == Category::branch_taken ? code_.target(op) : code_.next(op);
    ++count;
  }
  return count;
}

// On gfx9, two neighbours that run in different units can report in the other order.
bool Stitcher::swap_to_fit(Wave& wave, size_t index, OpId op) {
  if (generation_ != 9 || index + 1 == wave.steps.size()) return false;
  Step& first = wave.steps[index];
  Step& second = wave.steps[index + 1];
  const OpId next = code_.next(op);
  if (!fits(code_[op].traits.kind, second.category) ||
      !fits(code_[next].traits.kind, first.category)) {
    return false;
  }
  std::swap(first, second);
  return true;
}

// A barrier wait fills the gap between its neighbours; a message takes the start of its wait.
void Stitcher::restore_omitted(Wave& wave) {
  spare_steps_.clear();
  spare_timeline_.clear();
  size_t copied = 0;
  auto span = wave.timeline.begin();
  int64_t covered = wave.begin;
  for (const auto& [before, op] : omitted_) {
    spare_steps_.insert(spare_steps_.end(), wave.steps.begin() + copied,
                        wave.steps.begin() + before);
    copied = before;
    Step& next = wave.steps[before];
    if (generation_ == 9) {
      const uint32_t cycles = std::min(next.duration, gfx9_issue_cycles);
      spare_steps_.push_back({next.time, cycles, 0, op, Category::message});
      next.time += cycles;
      next.stall = next.duration -= cycles;
      continue;
    }
    const int64_t start = spare_steps_.empty() ? wave.begin : spare_steps_.back().end();
    if (next.time == start && next.duration > 1) {
      ++next.time;
      --next.duration;
    }
    const uint32_t cycles = std::max<int64_t>(next.time - start, 0);
    spare_steps_.push_back({start, cycles, 0, op, Category::immediate});

    for (; covered <= start && span != wave.timeline.end(); ++span) {
      covered += span->duration;
      spare_timeline_.push_back(*span);
    }
    if (spare_timeline_.empty() || covered < start + cycles) continue;
    const StateSpan around = spare_timeline_.back();
    if (around.duration < covered - start) continue;
    spare_timeline_.back().duration -= covered - start;
    spare_timeline_.push_back({WaveState::waiting, cycles});
    spare_timeline_.push_back({around.state, covered - start - cycles});
  }
  spare_steps_.insert(spare_steps_.end(), wave.steps.begin() + copied, wave.steps.end());
  spare_timeline_.insert(spare_timeline_.end(), span, wave.timeline.end());
  wave.steps.swap(spare_steps_);
  wave.timeline.swap(spare_timeline_);
}

}  // namespace gputap::att
