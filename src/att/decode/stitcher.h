#pragma once

#include <vector>

#include "att/code.h"
#include "att/decode/wave_builder.h"

namespace gputap::att {

// Finds the instruction of each step, by walking the disassembly from the wave's anchors.
class Stitcher {
 public:
  Stitcher(Code& code, int generation, bool omits_barrier_waits)
      : code_(code), generation_(generation), omits_barrier_waits_(omits_barrier_waits) {}

  // Steps that fit no instruction keep no_op.
  void stitch(WaveBuilder& wave);

 private:
  // An instruction that ran just before a step, and has no step of its own.
  struct Omitted {
    size_t before = 0;
    OpId op = no_op;
  };

  OpId walk(Wave& wave, size_t index, size_t end, OpId op);
  bool accept_special(Wave& wave, size_t index, OpId op);
  bool fits_without_token(const Wave& wave, size_t index, OpId barrier);
  size_t exact_fits(const Wave& wave, size_t index, OpId op);
  bool swap_to_fit(Wave& wave, size_t index, OpId op);
  void restore_omitted(Wave& wave);

  Code& code_;
  int generation_;
  bool omits_barrier_waits_;
  std::vector<Omitted> omitted_;
  std::vector<Step> spare_steps_;
  std::vector<StateSpan> spare_timeline_;
};

}  // namespace gputap::att
