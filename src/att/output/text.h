#pragma once

#include <string>
#include <string_view>

namespace gputap::att {

// In all three, bytes that are not UTF-8 become U+FFFD.
std::string valid_utf8(std::string_view text);
std::string json_string(std::string_view text);
// A quoted cell, which a spreadsheet does not take for a formula.
std::string csv_string(std::string_view text);

}  // namespace gputap::att
