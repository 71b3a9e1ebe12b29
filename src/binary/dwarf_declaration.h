#pragma once

#include <string_view>
#include <unordered_map>

#include "binary/debug_info.h"
#include "binary/declaration.h"

namespace gputap::binary {

Declaration dwarf_declaration(Dwarf_Die function);

// The functions that have code, by symbol. The keys last as long as `debug`.
std::unordered_map<std::string_view, Dwarf_Die> functions_by_symbol(const DebugInfo& debug);

}  // namespace gputap::binary
