#pragma once

#include <simdjson.h>

#include <algorithm>
#include <filesystem>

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

  explicit WaveFolder(std::filesystem::path path) : path_(std::move(path)) {}

  // Empty if there is no such file.
  std::string read(std::string_view name) const;
  // It holds until the parser's next use. Null if there is no such file; throws Error if it is not
  // JSON.
  JsonValue parse(std::string_view name, simdjson::dom::parser& parser) const;

 private:
  std::filesystem::path path_;
};

}  // namespace gputap::view
