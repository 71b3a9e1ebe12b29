#include "att/decode/address_map.h"

#include "att/decode/bits.h"

namespace gputap::att {
namespace {

constexpr unsigned entry_low_register = 0xc;
constexpr unsigned entry_high_register = 0xd;
constexpr unsigned marker_register = 0xc342;
constexpr uint32_t marker_signature = 0x434f5200;
enum MarkerField { apply, size_low, base_low, base_high, size_high, id_low, id_high };

// Code objects overlap only if an unload was lost, so a look-up need not try them all.
constexpr int max_overlapping_objects = 8;

}  // namespace

void AddressMap::write_compute_register(unsigned queue, unsigned address, uint32_t value) {
  uint64_t& entry = entries_[queue];
  if (address == entry_low_register) entry = entry >> 40 << 40 | uint64_t{value} << 8;
  if (address == entry_high_register) entry = uint64_t{value} << 40 | bits(entry, 0, 40);
}

void AddressMap::write_register(unsigned address, uint32_t value) {
  if (address != marker_register) return;
  if (!has_markers_) {
    has_markers_ = value == marker_signature;
  } else if (const std::optional<unsigned> field = std::exchange(next_field_, std::nullopt)) {
    fields_[*field] = value;
    if (*field == apply) apply_marker(value);
  } else if (value % 256 == 4 && value / 256 < fields_.size()) {
    next_field_ = value / 256;
  }
}

void AddressMap::apply_marker(uint32_t flags) {
  const auto wide = [&](MarkerField low, MarkerField high) {
    return uint64_t{fields_[high]} << 32 | fields_[low];
  };
  const uint64_t id = flags >> 2 != 0 ? flags >> 2 : wide(id_low, id_high);
  const bool is_unload = bits(flags, 0, 1) != 0;
  const auto loaded = by_id_.find(id);
  if (is_unload && loaded != by_id_.end()) {
    objects_.erase(loaded->second);
    by_id_.erase(loaded);
  } else if (!is_unload && loaded == by_id_.end()) {
    const Object object{id, wide(size_low, size_high), loads_++, bits(flags, 1, 1) != 0};
    by_id_[id] = objects_.emplace(wide(base_low, base_high), object);
  }
}

CodeAddress AddressMap::find(uint64_t address, bool must_predate_trace) const {
  CodeAddress place{0, address};
  uint64_t first_order = UINT64_MAX;
  auto next = objects_.upper_bound(address);
  for (int tried = 0; tried < max_overlapping_objects && next != objects_.begin(); ++tried) {
    const auto& [base, object] = *--next;
    if (address - base >= object.size || object.order > first_order) continue;
    if (must_predate_trace && !object.predates_trace) continue;
    place = {object.id, address - base};
    first_order = object.order;
  }
  return place;
}

}  // namespace gputap::att
