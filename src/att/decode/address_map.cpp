#include "att/decode/address_map.h"

#include "att/decode/bits.h"

namespace gputap::att {
namespace {

constexpr unsigned entry_low_register = 0xc;
constexpr unsigned entry_high_register = 0xd;
constexpr unsigned marker_register = 0xc342;
constexpr uint32_t marker_signature = 0x434f5200;
enum MarkerField { apply, size_low, base_low, base_high, size_high, id_low, id_high };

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
  if (const auto loaded = bases_.find(id); loaded != bases_.end()) {
    if (is_unload) objects_.erase(bases_.extract(loaded).mapped());
    return;
  }
  const uint64_t base = wide(base_low, base_high), size = wide(size_low, size_high);
  if (is_unload || id == 0 || size == 0) return;
  // Whatever lies there was unloaded, and the stream has lost that.
  const CodeAddress inside = resolve(base);
  auto stale = objects_.lower_bound(inside.module != 0 ? base - inside.address : base);
  for (; stale != objects_.end() && (stale->first < base || stale->first - base < size);
       stale = objects_.erase(stale)) {
    bases_.erase(stale->second.id);
  }
  objects_[base] = {id, size, bits(flags, 1, 1) != 0};
  bases_[id] = base;
}

CodeAddress AddressMap::find(uint64_t address, bool must_predate_trace) const {
  const auto above = objects_.upper_bound(address);
  if (above == objects_.begin()) return {0, address};
  const auto& [base, object] = *std::prev(above);
  const bool covers =
      address - base < object.size && (object.predates_trace || !must_predate_trace);
  return covers ? CodeAddress{object.id, address - base} : CodeAddress{0, address};
}

}  // namespace gputap::att
