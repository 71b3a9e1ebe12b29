#pragma once

#include <map>

#include "binary/debug_info.h"
#include "binary/range_map.h"

namespace gputap::binary {

// Finds DWARF entries by address, and reads only the units that it is asked about.
// libdw's own search depends on .debug_aranges, which clang does not write.
class FunctionIndex {
 public:
  explicit FunctionIndex(const DebugInfo& debug);

  DebugInfo::Unit* unit_at(uint64_t address) { return units_.find(address); }
  Dwarf_Die* function_at(uint64_t address);
  SourceLocation line_at(uint64_t address);
  // Of the rows at a function's start, the first is its opening brace and the last its first
  // statement.
  SourceLocation first_line_at(uint64_t address);

 private:
  RangeMap<DebugInfo::Unit> units_;
  std::map<const void*, RangeMap<Dwarf_Die>> functions_;
};

}  // namespace gputap::binary
