#pragma once

#include <algorithm>

#include "support/error.h"

namespace gputap {

// toml++ limits the nesting of values, but would follow a dotted key until the stack ends.
inline void check_toml_nesting(std::string_view text, std::string_view name) {
  constexpr ptrdiff_t max_dots = 8192;
  if (std::ranges::count(text, '.') > max_dots)
    throw Error("{} is over the limit of {} dots; use fewer or shorter keys", name, max_dots);
}

}  // namespace gputap
