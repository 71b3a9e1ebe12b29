#pragma once

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "support/text.h"

namespace gputap::view {

// Asking what is missing for a member gives what is missing.
using JsonValue = simdjson::simdjson_result<simdjson::dom::element>;

// These give nothing, or 0, for what is missing or of another type: rocprofv3 writes null for an
// empty list.
template <typename Visit>
void for_each_item(const JsonValue& list, Visit visit) {
  simdjson::dom::array items;
  if (list.get(items) != simdjson::SUCCESS) return;
  for (auto item = items.begin(); item != items.end(); ++item) visit(JsonValue(*item));
}

// Calls `visit(key, value)` for the members whose keys are numbers.
template <typename Visit>
void for_each_numbered(const JsonValue& object, Visit visit) {
  simdjson::dom::object members;
  if (object.get(members) != simdjson::SUCCESS) return;
  for (const auto [name, value] : members) {
    if (const auto key = parse_number<int64_t>(name))
      visit(*key, JsonValue(simdjson::dom::element(value)));
  }
}

inline std::string_view text(const JsonValue& value) {
  std::string_view found;
  return value.get(found) == simdjson::SUCCESS ? found : "";
}

// Within what the page's numbers hold exactly, so that sums cannot overflow either.
inline int64_t number(const JsonValue& value) {
  int64_t found = 0;
  return value.get(found) == simdjson::SUCCESS ? std::clamp<int64_t>(found, 0, int64_t{1} << 53)
                                               : 0;
}

// A ui_output_* folder. Only plain files directly in it are read, whatever their names in it say.
class WaveFolder {
 public:
  static constexpr std::string_view index_name = "filenames.json";
  static constexpr std::string_view code_name = "code.json";
  static constexpr std::string_view occupancy_name = "occupancy.json";

  explicit WaveFolder(std::filesystem::path path) : path_(std::move(path)) {}

  // An empty file counts as missing.
  bool has(std::string_view name) const;
  // Whether there is anything to show.
  bool has_any() const;
  // By name, with the engine, SIMD, slot and instance that the name gives.
  std::map<std::string, std::array<int64_t, 4>> wave_files() const;
  // Empty if there is no such file.
  std::string read(std::string_view name) const;
  // It holds until the parser's next use. Null if there is no such file; throws Error if it is not
  // JSON.
  JsonValue parse(std::string_view name, simdjson::dom::parser& parser) const;
  // For a file that the others do not depend on: a damaged one counts as missing.
  JsonValue try_parse(std::string_view name, simdjson::dom::parser& parser) const;

 private:
  std::filesystem::path path_;
};

}  // namespace gputap::view
