// The gate: which calls a process records, where that is not all. It comes with the pool.
#pragma once

#include "wire/record.h"

namespace gputap::wire {

struct Gate {
  enum class Switch : uint8_t { none, start, stop };
  struct Rule {
    bool excluded : 1;
    bool droppable : 1;  // No other call depends on it.
    Switch profiler : 2;
    uint8_t command_word;  // Plus one; zero if it has none.
  };
  // Each travels as a message of its own, after the Gate, cut off after its last function's rule.
  struct Api {
    uint32_t id;
    std::array<Rule, function_of(UINT32_MAX) + 1> rules;
  };

  uint64_t opens_ns;  // On the monotonic clock. Both are zero if time plays no part.
  uint64_t closes_ns;
  bool follows_profiler;
  bool excludes_markers;
  bool excludes_operators;
  std::array<char, 256> range;  // A pattern, or empty.
  uint32_t api_count;
};

}  // namespace gputap::wire
