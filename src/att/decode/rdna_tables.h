#pragma once

#include <array>

#include "att/decode/bits.h"
#include "att/wave.h"

namespace gputap::att {

enum class RdnaToken : uint8_t {
  other,
  short_delay,
  timestamp,
  instruction,
  vector_instruction,
  one_immediate,
  immediates,
  waves_ready,
  new_pc,
  wave_start,
  long_wave_start,
  wave_end,
  misc,
  register_write,
};

struct RdnaTokenShape {
  RdnaToken type = RdnaToken::other;
  uint8_t size = 4;  // In bits.
  uint8_t delay_shift = 0;
  uint8_t least_delay = 0;
  uint32_t delay_mask = 0;
};

struct RdnaOperation {
  Category category = Category::none;
  uint16_t cycles = 0;
};

inline constexpr unsigned rdna_jump = 5;
inline constexpr unsigned rdna_trap = 6;
inline constexpr unsigned rdna_trap_return = 117;

// All that differs between gfx11 and gfx12 streams.
struct RdnaLayout {
  std::array<RdnaTokenShape, 256> shapes;     // By a token's first byte.
  std::array<RdnaOperation, 256> operations;  // By an instruction token's operation.
  Field instruction_slot, operation;
  Field wgp_of_start, slot_of_start, queue_of_start, wgp_of_end;
  Field timestamp_is_realtime, destination;
  bool readiness_is_late = false;  // Waves were ready one cycle before their token.
};

RdnaLayout rdna_layout(int generation, uint64_t header);

}  // namespace gputap::att
