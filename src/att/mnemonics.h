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
  indirect_jump,
  end,
  barrier_wait,   // gfx12: nothing, if the trace was set up so.
  scaled_matrix,  // gfx950: the load of the scale has no token.
  wide_move,      // gfx12: two moves under one token.
};
inline constexpr size_t op_kind_count = static_cast<size_t>(OpKind::wide_move) + 1;

// The counters of outstanding operations, as gfx12 has them. Earlier GPUs use only some.
// The wave files list them in this order for s_wait_idle.
enum class Counter : uint8_t { bvh, exports, scalar, store, load, lds, all, none };

struct WaitLimit {
  Counter counter = Counter::none;
  uint8_t count = 0;  // How many operations may stay outstanding.
};

struct OpTraits {
  OpKind kind = OpKind::silent;
  Counter counter = Counter::none;
  uint8_t operations = 1;           // What it adds to that counter.
  std::array<WaitLimit, 2> limits;  // What it waits for, in the order of the wave files.
  int16_t branch_words = 0;
};

OpTraits classify(std::string_view instruction, int generation);

}  // namespace gputap::att
