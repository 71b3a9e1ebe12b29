#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace gputap::att {

// Which tokens an instruction leaves in the stream.
enum class OpKind : uint8_t {
  silent,
  scalar_memory,
  scalar,
  vector_memory,
  flat,
  lds,
  vector,
  immediate,
  message,
  bvh,
  branch,
  // The kinds from here on need more than a look-up of the category.
  indirect_jump,
  barrier,        // gfx9: a message, then a wait.
  barrier_wait,   // gfx12: nothing, if the trace was set up so.
  scaled_matrix,  // gfx950: the load of the scale has no token.
  wide_move,      // gfx12: two moves under one token.
};

// The hardware's counts of outstanding operations, under their gfx12 names.
enum class Counter : uint8_t { bvh, parameter, sample, scalar, store, load, lds, none };
inline constexpr size_t counter_count = static_cast<size_t>(Counter::none);

enum class MemoryRole : uint8_t {
  none,
  ordered,
  ordered_twice,
  unordered,
  flat,
  wait,
  wait_for_all,
};

struct WaitLimit {
  Counter counter = Counter::none;
  uint8_t limit = 0;  // How many operations may stay outstanding.
};

struct OpTraits {
  OpKind kind = OpKind::silent;
  bool always_traced = false;  // Without its token, the walk has lost its way.
  MemoryRole role = MemoryRole::none;
  Counter counter = Counter::none;
  int16_t branch_words = 0;
  std::array<WaitLimit, 3> waits{};
};

OpTraits classify(std::string_view instruction, int generation);

}  // namespace gputap::att
