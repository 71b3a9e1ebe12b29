#pragma once

#include <string_view>
#include <vector>

#include "binary/kernel.h"

namespace gputap::binary {

bool is_mangled(std::string_view symbol);

// Sets the short and the full name from the kernel's symbol.
void name_from_symbol(Kernel& kernel);

// The parameters' types, with no names; none if the symbol is not mangled.
std::vector<Parameter> mangled_parameters(std::string_view symbol);

}  // namespace gputap::binary
