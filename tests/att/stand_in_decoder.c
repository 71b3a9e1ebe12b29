// Stands in for AMD's decoder library, with the released interface or, under -DEARLY, the earlier
// one. Its "stream" is an entry address in code object 1, and it reports one wave that runs
// straight from there to s_endpgm.

#include <stdint.h>
#include <string.h>

#ifdef EARLY
#define NAME(name) rocprofiler_att_decoder_##name
#define ENGINE(...) __VA_ARGS__,
#else
#define NAME(name) rocprof_trace_decoder_##name
#define ENGINE(...)
#endif

enum { max_instructions = 256, invalid_shader_data = 4 };

struct Address {
  uint64_t address, code_object;
};

struct Instruction {
  uint32_t category_and_stall;
  int32_t duration;
  int64_t time;
  struct Address place;
};

struct Wave {
  uint8_t cu, simd, slot, unused[13];
  int64_t begin, end;
  uint64_t state_count, instruction_count;
  const int32_t* states;
  const struct Instruction* instructions;
};

struct Occupancy {
  struct Address entry;
  uint64_t time;
  uint8_t reserved, cu, simd, slot;
  uint32_t is_start;
};

int NAME(parse_data)(uint64_t (*data)(ENGINE(int*) uint8_t**, uint64_t*, void*),
                     int (*records)(int, ENGINE(int) void*, uint64_t, void*),
                     int (*isa)(char*, uint64_t*, uint64_t*, struct Address, void*), void* user) {
  int engine = 0;
  (void)engine;
  uint8_t* buffer = 0;
  uint64_t size = 0;
  if (data(ENGINE(&engine) & buffer, &size, user) != sizeof size) return invalid_shader_data;
  struct Address place = {0, 1};
  memcpy(&place.address, buffer, sizeof place.address);
  if (data(ENGINE(&engine) & buffer, &size, user) != 0) return invalid_shader_data;
  records(0, ENGINE(engine)(void*) 9, 0, user);

  struct Occupancy start = {place, 100, 0, 1, 2, 3, 1};
  struct Instruction instructions[max_instructions];
  uint64_t count = 0;
  for (char text[256] = ""; strncmp(text, "s_endpgm", 8) != 0 && count < max_instructions;
       ++count) {
    uint64_t text_size = 4;  // Too small, so that the callback must ask for more.
    if (isa(text, &size, &text_size, place, user) != 2) return 1;
    if (isa(text, &size, &text_size, place, user) != 0) return 1;
    instructions[count] = (struct Instruction){2 << 8 | 6, 7, 103 + 10 * (int64_t)count, place};
    place.address += size;
  }
  const int32_t states[] = {1, 3, 2, 10 * (int32_t)count};
  struct Wave wave = {1, 2, 3, {0}, 100, 103 + 10 * (int64_t)count, 2, count, states, instructions};
  int data_lost = 1;
  records(3, ENGINE(engine) & wave, 1, user);
  records(1, ENGINE(engine) & start, 1, user);
  records(4, ENGINE(engine) & data_lost, 1, user);
  return records(77, ENGINE(engine) 0, 5, user);
}

const char* NAME(get_status_string)(int status) { return status == 0 ? "fine" : "bad stream"; }

#ifndef INCOMPLETE
const char* NAME(get_info_string)(int info) { return info == 1 ? "data lost" : "other"; }
#endif
