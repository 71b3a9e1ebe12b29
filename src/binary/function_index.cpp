#include "binary/function_index.h"

#include <dwarf.h>

#include <ranges>

namespace gputap::binary {
namespace {

template <typename Value>
void add_ranges(RangeMap<Value>& map, Dwarf_Die& die, const Value& value) {
  Dwarf_Addr base = 0, start = 0, end = 0;
  for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;) {
    map.add(start, end, value);
  }
}

// A lambda's or a local class's functions can lie inside other functions.
void add_functions(Dwarf_Die& parent, RangeMap<Dwarf_Die>& functions, int depth) {
  for (Dwarf_Die& die : children(parent)) {
    const int tag = dwarf_tag(&die);
    if (tag == DW_TAG_subprogram) add_ranges(functions, die, die);
    if (depth < max_entry_depth && tag != DW_TAG_inlined_subroutine &&
        dwarf_haschildren(&die) > 0) {
      add_functions(die, functions, depth + 1);
    }
  }
}

SourceLocation location_of(DebugInfo::Unit& unit, Dwarf_Line* row) {
  int line = 0;
  if (dwarf_lineno(row, &line) != 0) return {};
  return {source_path(unit.head, dwarf_linesrc(row, nullptr, nullptr)),
          static_cast<uint32_t>(line)};
}

}  // namespace

FunctionIndex::FunctionIndex(const DebugInfo& debug) {
  for (DebugInfo::Unit& unit : debug.units()) add_ranges(units_, unit.head, unit);
  units_.sort();
}

Dwarf_Die* FunctionIndex::function_at(uint64_t address) {
  DebugInfo::Unit* unit = unit_at(address);
  if (unit == nullptr) return nullptr;
  const auto [entry, fresh] = functions_.try_emplace(unit->body.addr);
  if (fresh) {
    add_functions(unit->body, entry->second, 0);
    entry->second.sort();
  }
  return entry->second.find(address);
}

SourceLocation FunctionIndex::line_at(uint64_t address) {
  DebugInfo::Unit* unit = unit_at(address);
  if (unit == nullptr) return {};
  return location_of(*unit, dwarf_getsrc_die(&unit->head, address));
}

SourceLocation FunctionIndex::first_line_at(uint64_t address) {
  DebugInfo::Unit* unit = unit_at(address);
  Dwarf_Lines* rows = nullptr;
  size_t count = 0;
  if (unit == nullptr || dwarf_getsrclines(&unit->head, &rows, &count) != 0) return {};
  const auto comes_before = [&](size_t index) {
    Dwarf_Addr at = 0;
    bool ends = false;
    dwarf_lineaddr(dwarf_onesrcline(rows, index), &at);
    dwarf_lineendsequence(dwarf_onesrcline(rows, index), &ends);
    return at < address || (at == address && ends);
  };
  const auto indexes = std::views::iota(size_t{0}, count);
  const size_t first = std::ranges::partition_point(indexes, comes_before) - indexes.begin();
  return location_of(*unit, dwarf_onesrcline(rows, first));
}

}  // namespace gputap::binary
