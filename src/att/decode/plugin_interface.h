#pragma once

#include <cstdint>

// The C interface of AMD's decoder library, as far as it is used.
namespace gputap::att::plugin {

enum Status : int { success, error, out_of_resources, invalid_argument };
enum RecordType : int { generation, occupancy, counters, waves, notices };
enum Notice : int { data_lost = 1, wave_incomplete = 3 };

struct Address {
  uint64_t address;
  uint64_t code_object;
};

struct OccupancyRecord {
  Address entry;
  uint64_t time;
  uint8_t reserved, cu, simd, slot;
  uint32_t flags;  // Bit 0 marks a start.
};

struct CounterRecord {
  int64_t time;
  uint16_t values[4];
  uint8_t cu, bank;
};

struct StateRecord {
  int32_t type;
  int32_t duration;
};

struct InstructionRecord {
  uint32_t category : 8;
  uint32_t stall : 24;
  int32_t duration;
  int64_t time;
  Address place;
};

struct WaveRecord {
  uint8_t cu, simd, slot, context_switches;
  uint32_t reserved[3];
  int64_t begin, end;
  uint64_t state_count, instruction_count;
  const StateRecord* states;
  const InstructionRecord* instructions;
};

static_assert(sizeof(OccupancyRecord) == 32 && sizeof(CounterRecord) == 24 &&
              sizeof(InstructionRecord) == 32 && sizeof(WaveRecord) == 64);

using InstructionCallback = int(char* text, uint64_t* size, uint64_t* text_size, Address place,
                                void* user);

// The pre-release interface adds the shader engine to two of the callbacks.
template <typename... Engine>
using Parse = int(uint64_t (*data)(Engine*..., const char** buffer, uint64_t* size, void* user),
                  int (*records)(int type, Engine..., void* records, uint64_t count, void* user),
                  InstructionCallback* instruction, void* user);

using Describe = const char*(int code);

}  // namespace gputap::att::plugin
