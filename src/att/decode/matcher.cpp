#include "att/decode/matcher.h"

#include <algorithm>

namespace gputap::att {
namespace {

// These limits bound the work for each step. docs/att-tokens.md gives the reasons for them.
constexpr size_t window = 32;            // Steps on which a reading is tried.
constexpr size_t max_immediates = 1024;  // A run of them makes the window longer.
constexpr int max_guesses = 3;           // Barrier waits in a window that are tried both ways.
constexpr int max_stepless_ops = 64;     // In a row.
constexpr size_t max_stray_steps = 4;    // In a row.
constexpr int max_doubts = 3;            // So many unconfirmed readings in a row lose the place.

bool changes_flow(OpKind kind) {
  return kind == OpKind::branch || kind == OpKind::indirect_jump || kind == OpKind::end;
}

}  // namespace

Matcher::Matcher(int generation, bool omits_barrier_waits, Code& code)
    : code_(code), may_swap_neighbors_(generation == 9) {
  for (size_t kind = 0; kind < fits_.size(); ++kind) {
    for (size_t category = 0; category < fits_[kind].size(); ++category) {
      fits_[kind][category] =
          fit_by_rule(OpKind(kind), Category(category), generation, omits_barrier_waits);
    }
  }
}

Matcher::Fit Matcher::fit_by_rule(OpKind kind, Category category, int generation,
                                  bool omits_barrier_waits) {
  using enum Category;
  const auto expect = [&](Category usual, Category unusual = none) {
    return category == usual ? Fit::usual : category == unusual ? Fit::unusual : Fit::none;
  };
  const Category skipped = generation >= 11 ? immediate : none;
  if (category == context_switch) return Fit::foreign;
  switch (kind) {
    case OpKind::silent: return Fit::silent;
    case OpKind::scalar:
    case OpKind::indirect_jump: return expect(scalar);
    case OpKind::scalar_memory: return expect(scalar_memory, skipped);
    case OpKind::vector:
    case OpKind::scaled_matrix:
    case OpKind::wide_move: return expect(vector, skipped);
    case OpKind::vector_memory: return expect(category == flat ? flat : vector_memory, skipped);
    case OpKind::flat: return expect(flat, skipped);
    case OpKind::lds: return expect(lds, skipped);
    case OpKind::bvh: return expect(bvh);
    case OpKind::branch: return expect(category == branch_taken ? branch_taken : branch_not_taken);
    case OpKind::message:
    case OpKind::end: return expect(message, immediate);
    case OpKind::barrier_wait:
      if (omits_barrier_waits) return category == immediate ? Fit::maybe_hidden : Fit::hidden;
      [[fallthrough]];
    case OpKind::immediate: return expect(immediate, message);
  }
  return Fit::none;
}

inline Matcher::Fit Matcher::fit_at(Position at) const {
  const OpKind kind = code_[at.op].traits.kind;
  const Step& step = steps_[at.step];
  if (step.includes_message && kind == OpKind::message) return Fit::hidden;
  return fits_[size_t(kind)][size_t(step.category)];
}

inline Matcher::Position Matcher::after_match(Position at) {
  const OpKind kind = code_[at.op].traits.kind;
  if (kind == OpKind::indirect_jump || kind == OpKind::end) return {at.step + 1, no_op};
  const bool is_taken = steps_[at.step].category == Category::branch_taken;
  return {at.step + 1, is_taken ? code_.target(at.op) : code_.next(at.op)};
}

std::span<const HiddenStep> Matcher::match(std::span<Step> steps, const Route& route) {
  hidden_.clear();
  suspect_ = OpKind::silent;
  const std::span<const Route::Waypoint> waypoints = route.waypoints();
  OpId op = no_op;
  for (size_t i = 0; i < waypoints.size() && waypoints[i].step < steps.size(); ++i) {
    const size_t end = i + 1 < waypoints.size() ? waypoints[i + 1].step : steps.size();
    steps_ = steps.first(std::min(end, steps.size()));
    if (waypoints[i].address) op = code_.at(*waypoints[i].address);
    op = follow({waypoints[i].step, op});
  }
  return hidden_;
}

// Matches the steps up to the next waypoint, and returns the instruction that would come next.
OpId Matcher::follow(Position at) {
  int stepless = 0;
  while (at.step < steps_.size() && at.op != no_op) {
    Fit fit = fit_at(at);
    if (fit == Fit::maybe_hidden) fit = has_own_token(at) ? Fit::usual : Fit::hidden;
    if (fit <= Fit::unusual) [[likely]] {
      steps_[at.step].op = at.op;
      at = after_match(at);
      stepless = 0;
    } else if (fit == Fit::foreign) {
      ++at.step;
    } else if (++stepless > max_stepless_ops) {
      at.op = no_op;
    } else if (fit == Fit::none) {
      at = recover(at);
    } else {
      if (fit == Fit::hidden) {
        hidden_.push_back({at.step, at.op});
        steps_[at.step].includes_message = false;
      }
      at.op = code_.next(at.op);
    }
  }
  if (at.step >= doubt_.last_step + window) settle(doubt_.last_step);
  if (doubt_.readings > 0 && at.step < steps_.size()) doubt_.readings = max_doubts;
  if (doubt_.readings >= max_doubts) at.op = no_op;
  settle(at.step);
  return at.op;
}

// Ends a time of doubt at `step`. If the place was lost, what fitted meanwhile was chance.
void Matcher::settle(size_t step) {
  if (std::exchange(doubt_.readings, 0) < max_doubts) return;
  for (size_t i = doubt_.first_step; i < step; ++i) steps_[i].op = no_op;
  const auto from = [&](size_t first) {
    return std::ranges::lower_bound(hidden_, first, {}, &HiddenStep::next_step);
  };
  hidden_.erase(from(doubt_.first_step), from(step));
}

// Adds to `score` the steps that fit from here on. It changes no step.
Matcher::Score Matcher::look_ahead(Position at, Trial trial, Score score) {
  int stepless = 0;
  while (score.matches < trial.matches && at.step < steps_.size() && at.op != no_op) {
    const Fit fit = fit_at(at);
    if (fit == Fit::none && code_[at.op].traits.kind != trial.suspect) break;
    if (fit <= Fit::unusual) {
      score = {score.matches + 1, score.usual_matches + (fit == Fit::usual ? 1 : 0)};
      at = after_match(at);
      stepless = 0;
    } else if (fit == Fit::foreign) {
      ++score.matches;
      ++at.step;
    } else if (fit == Fit::maybe_hidden && trial.guesses > 0) {
      --trial.guesses;
      const Score with_token{score.matches + 1, score.usual_matches + 1};
      return std::max(look_ahead(after_match(at), trial, with_token),
                      look_ahead({at.step, code_.next(at.op)}, trial, score));
    } else {
      if (++stepless > max_stepless_ops) break;
      at.op = code_.next(at.op);
    }
  }
  return score;
}

// Immediates all look alike, so only the steps after their run can tell.
bool Matcher::has_own_token(Position barrier) {
  size_t run = 1;
  while (run < max_immediates && barrier.step + run < steps_.size() &&
         steps_[barrier.step + run].category == Category::immediate) {
    ++run;
  }
  const OpId next = code_.next(barrier.op);
  const Trial trial{run + window, max_guesses, suspect_};
  const Score with_token = look_ahead({barrier.step + 1, next}, trial, {1, 1});
  // A trial that fails by the run's end has had only the free match of the barrier itself.
  if (with_token.matches <= run && barrier.step + with_token.matches < steps_.size()) return false;
  return with_token > look_ahead({barrier.step, next}, trial, {});
}

// Returns where to go on from a step that does not fit its instruction.
Matcher::Position Matcher::recover(Position at) {
  if (at.step >= doubt_.last_step + window) settle(doubt_.last_step);
  if (doubt_.readings == 0) doubt_.first_step = at.step;
  Position best = at;
  Score best_score;
  const auto consider = [&](Position reading, size_t least_matches = 1,
                            OpKind suspect = OpKind::silent) {
    const Score score = look_ahead(reading, {window, max_guesses, suspect}, {});
    if (score.matches < least_matches || score <= best_score) return false;
    best = reading;
    best_score = score;
    return true;
  };
  const auto swap_categories = [&] {
    std::swap(steps_[at.step].category, steps_[at.step + 1].category);
  };

  // This reading is from AMD's decoder. An immediate has no instruction token that could be late.
  if (may_swap_neighbors_ && doubt_.readings < max_doubts && at.step + 1 < steps_.size() &&
      steps_[at.step].category != Category::immediate &&
      steps_[at.step + 1].category != Category::immediate) {
    swap_categories();
    consider(at, 2);
    swap_categories();
  }
  OpId op = at.op;
  for (int passed = 0; passed < max_stepless_ops; ++passed) {
    op = changes_flow(code_[op].traits.kind) ? no_op : code_.next(op);
    if (op == no_op) break;
    consider({at.step, op}, 1, code_[at.op].traits.kind);
    if (passed == 0) consider({at.step + 1, op});
  }
  for (size_t stray = 1; stray <= max_stray_steps; ++stray) consider({at.step + stray, at.op});

  if (best_score.matches == 0) {  // The place is lost, but a loop may bring the wave back to it.
    doubt_.readings = max_doubts;
    while (at.step < steps_.size() && !consider(at, window)) ++at.step;
    best = at;
  } else if (best.step == at.step && best.op == at.op) {
    swap_categories();
  } else if (best.step == at.step) {
    suspect_ = code_[at.op].traits.kind;
  }
  // Once the place is lost, the readings are only a search, and a short fit at the end is chance.
  const bool reaches_end = best.step + best_score.matches >= steps_.size();
  doubt_.last_step = best.step;
  if (best_score.matches >= window || (reaches_end && doubt_.readings < max_doubts)) {
    settle(best.step);
  } else {
    ++doubt_.readings;
  }
  return best;
}

}  // namespace gputap::att
