#include "att/output/text.h"

#include <algorithm>

#include "support/json.h"

namespace gputap::att {

std::string valid_utf8(std::string_view text) {
  if (std::ranges::all_of(text, isascii)) return std::string(text);
  return nlohmann::json::parse(json_string(text));
}

std::string json_string(std::string_view text) { return to_text(nlohmann::json(text)); }

std::string csv_string(std::string_view text) {
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
  for (const char c : valid_utf8(text)) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

}  // namespace gputap::att
