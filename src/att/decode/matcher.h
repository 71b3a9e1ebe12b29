#pragma once

#include <array>
#include <span>
#include <vector>

#include "att/code.h"
#include "att/decode/route.h"

namespace gputap::att {

// An instruction that ran just before a step, and has no step of its own yet.
struct HiddenStep {
  size_t next_step = 0;
  OpId op = no_op;
};

// Finds the instruction of each step by following the disassembly. Where steps and code can be
// read in several ways, it tries each on the steps ahead and takes the one that fits best.
class Matcher {
 public:
  Matcher(int generation, bool omits_barrier_waits, Code& code);

  // Sets Step::op. The result is in order, and valid until the next call.
  std::span<const HiddenStep> match(std::span<Step> steps, const Route& route);

 private:
  // How an instruction and a step go together.
  enum class Fit : uint8_t {
    usual,
    unusual,
    none,
    silent,        // The instruction never has a step.
    hidden,        // It ran, but this step is the next one's.
    maybe_hidden,  // Either that, or the step is its own.
    foreign,       // The step belongs to no instruction.
  };

  struct Position {
    size_t step = 0;
    OpId op = no_op;
  };

  struct Score {
    size_t matches = 0;
    size_t usual_matches = 0;
    auto operator<=>(const Score&) const = default;
  };

  // How a reading is tried.
  struct Trial {
    size_t matches = 0;               // So many are enough.
    int guesses = 0;                  // How many more barrier waits are tried both ways.
    OpKind suspect = OpKind::silent;  // Instructions of this kind may lack their steps.
  };

  // Readings in a row that the steps after them did not confirm.
  struct Doubt {
    int readings = 0;
    size_t first_step = 0;
    size_t last_step = 0;
  };

  static Fit fit_by_rule(OpKind kind, Category category, int generation, bool omits_barrier_waits);
  Fit fit_at(Position at) const;
  Position after_match(Position at);

  OpId follow(Position at);
  Score look_ahead(Position at, Trial trial, Score score);
  bool has_own_token(Position barrier);
  Position recover(Position at);
  void settle(size_t step);

  Code& code_;
  bool may_swap_neighbors_;
  std::array<std::array<Fit, 16>, op_kind_count> fits_{};  // By kind and category.
  std::span<Step> steps_;                                  // Up to the next waypoint.
  std::vector<HiddenStep> hidden_;
  Doubt doubt_;
  OpKind suspect_ = OpKind::silent;  // The last kind in this wave that lacked its step.
};

}  // namespace gputap::att
