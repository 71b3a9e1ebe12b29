#include "att/decode/rdna_tables.h"

namespace gputap::att {
namespace {

constexpr int both = 0;

struct TokenRule {
  int generation;
  RdnaToken type;
  uint8_t prefix, prefix_bits, size;
  Field delay;
};

// clang-format off
constexpr TokenRule token_rules[] = {
    {11,   RdnaToken::instruction,        0b010,      3, 20, {4, 3}},
    {12,   RdnaToken::instruction,        0b010,      3, 20, {3, 3}},
    {both, RdnaToken::vector_instruction, 0b011,      3, 12, {3, 3}},
    {both, RdnaToken::short_delay,        0b1000,     4,  8, {4, 4}},
    {both, RdnaToken::register_write,     0b1001,     4, 64, {4, 3}},
    {both, RdnaToken::one_immediate,      0b1101,     4, 12, {4, 3}},
    {both, RdnaToken::immediates,         0b00100,    5, 24, {5, 3}},
    {both, RdnaToken::waves_ready,        0b10100,    5, 24, {5, 3}},
    {both, RdnaToken::wave_start,         0b01100,    5, 32, {5, 2}},
    {11,   RdnaToken::wave_start,         0b11100,    5, 48, {5, 2}},
    {12,   RdnaToken::long_wave_start,    0b11100,    5, 40, {5, 2}},
    {both, RdnaToken::wave_end,           0b10101,    5, 20, {5, 3}},
    {11,   RdnaToken::timestamp,          0b0000001,  7, 48, {}},
    {12,   RdnaToken::timestamp,          0b0000001,  7, 64, {}},
    {11,   RdnaToken::new_pc,             0b0100001,  7, 64, {8, 3}},
    {12,   RdnaToken::new_pc,             0b0100001,  7, 72, {8, 3}},
    {both, RdnaToken::misc,               0b1010001,  7, 24, {7, 9}},
    {both, RdnaToken::other,              0b1111,     4,  8, {4, 2}},  // Memory unit at work.
    {both, RdnaToken::other,              0b1110,     4,  8, {4, 2}},  // Arithmetic unit at work.
    {11,   RdnaToken::other,              0b00101,    5, 20, {5, 3}},  // Wave allocation.
    {12,   RdnaToken::other,              0b00101,    5, 24, {5, 3}},
    {11,   RdnaToken::other,              0b00110,    5, 52, {5, 3}},  // Shader data.
    {11,   RdnaToken::other,              0b10110,    5, 28, {5, 3}},
    {12,   RdnaToken::other,              0b0000110,  7, 56, {7, 3}},
    {12,   RdnaToken::other,              0b1000110,  7, 32, {7, 3}},
    {12,   RdnaToken::other,              0b1100110,  7, 24, {7, 3}},  // Active lanes.
    {12,   RdnaToken::other,              0b010110,   6, 48, {6, 3}},
    {both, RdnaToken::other,              0b0010001,  7, 64, {}},      // Header.
    {both, RdnaToken::other,              0b0110001,  7, 48, {7, 2}},  // Utilization.
    {both, RdnaToken::other,              0b1110001,  7, 64, {7, 3}},  // Dispatch.
    {both, RdnaToken::other,              0b01100001, 8, 24, {8, 3}},  // Events.
    {both, RdnaToken::other,              0b11100001, 8, 32, {8, 3}},
};
// clang-format on

// A run of operations whose cycles rise by `step` from one to the next.
struct OperationRule {
  int generation;
  Category category;
  uint8_t first, last, cycles, step = 0;
};

using enum Category;
// Operations that are left out ran on the other SIMD, or are exports.
constexpr OperationRule operation_rules[] = {
    {both, scalar, 0, 0, 1},
    {both, scalar_memory, 1, 2, 1},
    {both, branch_taken, 3, 3, 1},
    {both, branch_not_taken, 4, 4, 1},
    {both, scalar, 5, 7, 1},
    {both, context_switch, 8, 8, 1},
    {both, message, 9, 9, 1},
    {both, vector, 10, 11, 1, 3},
    {both, vector, 12, 13, 1, 1},
    {both, vector, 14, 15, 4, 12},
    {11, vector, 16, 17, 1},
    {both, vector, 18, 18, 1},
    {both, immediate, 19, 19, 1},
    {both, flat, 28, 32, 2, 1},
    {both, vector_memory, 33, 34, 1, 1},
    {both, vector_memory, 35, 40, 1, 1},
    {both, lds, 41, 41, 1},
    {both, lds, 42, 46, 1, 1},
    {both, vector_memory, 47, 48, 1, 1},
    {both, vector_memory, 49, 54, 1, 1},
    {both, vector_memory, 55, 66, 1, 1},
    {both, vector_memory, 68, 71, 1, 1},
    {both, vector_memory, 72, 78, 2, 1},
    {both, bvh, 103, 104, 8, 1},
    {both, bvh, 105, 106, 11, 1},
    {both, lds, 110, 111, 1},
    {11, scalar, 112, 113, 1},
    {both, scalar, 114, 114, 1},
    {both, vector, 115, 116, 1, 1},
    {11, lds, 118, 118, 6},
    {12, bvh, 118, 118, 6},
    {12, bvh, 121, 121, 10},
    {12, message, 122, 122, 1},
    {12, scalar, 135, 137, 1},
    {12, message, 138, 138, 1},
    {12, vector, 140, 141, 8, 8},
    {12, vector, 142, 143, 32, 32},
    {12, vector, 146, 147, 1},
    {12, scalar_memory, 150, 151, 1},
    {12, scalar, 152, 152, 3},
    {12, vector, 153, 153, 1},
    {12, scalar, 155, 156, 2, 3},
    {12, vector_memory, 222, 255, 1, 1},
};

// clang-format off
constexpr RdnaLayout gfx11_fields{
    .instruction_slot{8, 5}, .operation{13, 7},
    .wgp_of_start{10, 3}, .slot_of_start{13, 5}, .queue_of_start{21, 3}, .wgp_of_end{11, 3},
    .timestamp_is_realtime{9, 1}, .destination{16, 46}, .readiness_is_late = true};
constexpr RdnaLayout gfx12_fields{
    .instruction_slot{7, 5}, .operation{12, 8},
    .wgp_of_start{10, 4}, .slot_of_start{15, 5}, .queue_of_start{20, 3}, .wgp_of_end{11, 4},
    .timestamp_is_realtime{7, 1}, .destination{16, 55}};
// clang-format on

}  // namespace

RdnaLayout rdna_layout(int generation, uint64_t header) {
  RdnaLayout layout = generation == 11 ? gfx11_fields : gfx12_fields;
  for (const TokenRule& rule : token_rules) {
    if (rule.generation != both && rule.generation != generation) continue;
    for (size_t byte = rule.prefix; byte < layout.shapes.size(); byte += 1U << rule.prefix_bits) {
      layout.shapes[byte] = {rule.type, rule.size, rule.delay.first,
                             uint8_t(rule.type == RdnaToken::short_delay ? 4 : 0),
                             (1U << rule.delay.count) - 1};
    }
  }
  for (const OperationRule& rule : operation_rules) {
    if (rule.generation != both && rule.generation != generation) continue;
    for (unsigned code = rule.first; code <= rule.last; ++code) {
      layout.operations[code] = {rule.category,
                                 uint16_t(rule.cycles + rule.step * (code - rule.first))};
    }
  }
  if (generation == 12) {  // The header says how slow double precision is on this chip.
    const unsigned double_cycles = std::max(1U << bits(header, 28, 3) >> 1, 1U);
    layout.operations[146].cycles = double_cycles;
    layout.operations[147].cycles = double_cycles << bits(header, 33, 3);
  }
  return layout;
}

}  // namespace gputap::att
