#include "view/answers.h"

#include <numeric>

#include "support/error.h"
#include "support/text.h"

namespace gputap::view {
namespace {

// Far beyond any time, and small enough to subtract one from another.
constexpr int64_t max_number = int64_t{1} << 61;

int64_t read_number(std::string_view text, const std::string& key) {
  const std::optional<int64_t> number = parse_number<int64_t>(text);
  if (!number || *number > max_number || *number < -max_number)
    throw Error("the {} in the address is '{}', which is not a whole number", key, text);
  return *number;
}

size_t checked(int64_t index, size_t count, const std::string& key) {
  if (index < 0 || static_cast<size_t>(index) >= count)
    throw Error("the address asks for {} {}, which this trace does not have", key, index);
  return index;
}

}  // namespace

int64_t Query::number(const std::string& key, int64_t fallback) const {
  return has(key) ? read_number(values_.at(key), key) : fallback;
}

size_t Query::index(const std::string& key, size_t count) const {
  return checked(number(key), count, key);
}

std::vector<uint32_t> Query::indices(const std::string& key, size_t count) const {
  std::vector<uint32_t> list(has(key) ? 0 : count);
  std::iota(list.begin(), list.end(), 0);
  const std::string given = text(key);
  for (const std::string_view range : split(given, ',')) {
    const size_t dash = range.find('-');
    const size_t first = checked(read_number(range.substr(0, dash), key), count, key);
    const size_t last = checked(read_number(range.substr(dash + 1), key), count, key);
    for (size_t index = first; index <= last && list.size() < count; ++index) list.push_back(index);
  }
  return list;
}

std::string json_object(const std::function<void(JsonWriter&)>& write) {
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  write(json);
  json.end_object();
  json.end_line();
  return text;
}

void Loading::advance(double share) {
  if (is_cancelled) throw Error("stopped");
  fraction += share;
}

}  // namespace gputap::view
