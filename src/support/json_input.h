// JSON from a file that may be damaged or hostile.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string_view>

namespace gputap {

// Throws Error for text past the limits on nesting and on the number of values, before any tree is
// built, and nlohmann's exceptions for text that is no JSON. Numbers other than 64-bit integers
// become null.
nlohmann::json parse_json(std::string_view text);

}  // namespace gputap
