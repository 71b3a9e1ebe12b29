#include "support/json_input.h"

#include <algorithm>

#include "support/error.h"
#include "support/json.h"

namespace gputap {
namespace {

// Copying a tree recurses, and a value takes a hundred times the room of its text.
constexpr int max_depth = 256;
constexpr size_t max_values = 4'000'000;

void check_limits(std::string_view text) {
  int depth = 0;
  size_t values = 0;
  bool quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') {
      quoted = !quoted;
    } else if (quoted) {
      at += letter == '\\' ? 1 : 0;
    } else if (letter == ']' || letter == '}') {
      if (--depth < 0) return;  // The parser stops there too.
    } else if (letter == ',' || letter == '[' || letter == '{') {
      if (letter != ',' && ++depth > max_depth)
        throw Error("its JSON nests deeper than the limit of {}", max_depth);
      if (++values > max_values)
        throw Error("its JSON has more than the limit of {} values", max_values);
    }
  }
}

// nlohmann would cast a float to any integer type that is asked for, even out of range.
void drop_floats(nlohmann::json& json) {
  if (json.is_number_float()) json = nullptr;
  if (json.is_structured()) std::for_each(json.begin(), json.end(), drop_floats);
}

}  // namespace

nlohmann::json parse_json(std::string_view text) {
  check_limits(text);
  nlohmann::json json = nlohmann::json::parse(text);
  drop_floats(json);
  return json;
}

}  // namespace gputap
