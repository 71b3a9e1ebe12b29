#include "att/decode/registers.h"

#include <algorithm>

#include "att/decode/bits.h"

namespace gputap::att {
namespace {

constexpr uint32_t program_low = 0xc;
constexpr uint32_t program_high = 0xd;
constexpr uint32_t marker_register = 0xc342;
constexpr uint32_t marker_greeting = 0x434f5200;  // "\0ROC"
constexpr uint32_t code_object_opcode = 4;

enum MarkerField { tail_field, size_low, base_low, base_high, size_high, id_low, id_high };

uint64_t join(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }

}  // namespace

void Registers::write_compute(unsigned queue, uint32_t address, uint32_t value) {
  if (address == program_low || address == program_high) {
    programs_[queue][address - program_low] = value;
  }
}

void Registers::write_other(uint32_t address, uint32_t value) {
  if (address != marker_register) return;
  if (!has_markers_) {
    has_markers_ = value == marker_greeting;
  } else if (announced_field_) {
    fields_[*announced_field_] = value;
    if (*announced_field_ == tail_field) apply_marker(value);
    announced_field_.reset();
  } else if (bits(value, 0, 8) == code_object_opcode && value >> 12 == 0) {
    announced_field_ = bits(value, 8, 4);
  }
}

void Registers::apply_marker(uint32_t tail) {
  const uint64_t id = tail >> 2 != 0 ? tail >> 2 : join(fields_[id_low], fields_[id_high]);
  const auto known = std::ranges::find(loaded_, id, &Loaded::id);
  const bool is_unload = bits(tail, 0, 1) != 0;
  if (is_unload && known != loaded_.end()) loaded_.erase(known);
  if (!is_unload && known == loaded_.end()) {
    loaded_.push_back({id, join(fields_[base_low], fields_[base_high]),
                       join(fields_[size_low], fields_[size_high]), bits(tail, 1, 1) != 0});
  }
}

CodeAddress Registers::entry_of(unsigned queue) const {
  return locate(bits(join(programs_[queue][0], programs_[queue][1]) << 8, 0, 48));
}

CodeAddress Registers::locate(uint64_t address, bool only_from_start) const {
  for (const Loaded& object : loaded_) {
    if (address - object.base < object.size && (object.from_start || !only_from_start)) {
      return {object.id, address - object.base};
    }
  }
  return {0, address};
}

}  // namespace gputap::att
