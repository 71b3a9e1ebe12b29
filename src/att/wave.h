#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "model/instruction_profile.h"

namespace gputap::att {

// Module 0 means that the address is absolute, and all zero that it is unknown.
using model::CodeAddress;

// An instruction of the disassembly: an index into Code.
using OpId = uint32_t;
inline constexpr OpId no_op = 0;

// The values of both enumerations are those in the wave files.
enum class Category : uint8_t {
  none,
  scalar_memory,
  scalar,
  vector_memory,
  flat,
  lds,
  vector,
  branch_taken,
  branch_not_taken,
  immediate,
  context_switch,
  message,
  bvh,
};

enum class WaveState : uint8_t { empty, idle, executing, waiting, stalled };

// One execution of an instruction. All times are shader clock cycles.
struct Step {
  int64_t time = 0;       // The first attempt to issue.
  uint32_t duration = 0;  // Includes the stall.
  uint32_t stall = 0;
  OpId op = no_op;
  Category category = Category::none;
  bool includes_message = false;  // gfx9: an immediate that began as a message, as s_barrier does.
  uint8_t operation = 0;          // gfx9: as in its instruction token.

  int64_t end() const { return time + duration; }
};

struct StateSpan {
  WaveState state = WaveState::empty;
  int64_t duration = 0;
};

struct WaveSlot {
  uint8_t cu = 0;
  uint8_t simd = 0;
  uint8_t slot = 0;
};

struct Wave {
  WaveSlot place;
  int64_t begin = 0;
  int64_t end = 0;
  std::vector<Step> steps;
  std::vector<StateSpan> timeline;  // Back to back from `begin`.
};

// The start or end of a wave on any compute unit.
struct OccupancyEvent {
  int64_t time = 0;
  WaveSlot place;
  bool is_start = false;
  CodeAddress entry;
};

struct CounterSample {
  int64_t time = 0;
  std::array<uint16_t, 4> values{};
  uint8_t cu = 0;
  uint8_t bank = 0;
};

// What a stream holds beside its waves.
struct StreamResult {
  int generation = 0;  // 9 to 12.
  std::vector<OccupancyEvent> occupancy;
  std::vector<CounterSample> counters;
  bool lost_data = false;
  bool is_cut = false;
};

// The wave is valid during the call. `bytes_read` of the stream lie behind; 0 if unknown.
using WaveHandler = std::function<void(const Wave& wave, uint64_t bytes_read)>;

}  // namespace gputap::att
