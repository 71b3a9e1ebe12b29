#include "view/waves/folder.h"

#include <algorithm>

#include "support/error.h"
#include "support/file.h"

namespace gputap::view {
namespace {

const JsonValue nothing;

}  // namespace

const JsonValue& member(const JsonValue& object, std::string_view key) {
  if (!object.IsObject()) return nothing;
  const auto found = object.FindMember(JsonValue(rapidjson::StringRef(key.data(), key.size())));
  return found != object.MemberEnd() ? found->value : nothing;
}

std::span<const JsonValue> items(const JsonValue& list) {
  return list.IsArray() ? std::span(list.Begin(), list.Size()) : std::span<const JsonValue>();
}

const JsonValue& item(const JsonValue& list, size_t index) {
  return index < items(list).size() ? items(list)[index] : nothing;
}

std::string_view text(const JsonValue& value) {
  return value.IsString() ? std::string_view(value.GetString(), value.GetStringLength()) : "";
}

// Within what the page's numbers hold exactly, so that sums cannot overflow either.
int64_t number(const JsonValue& value) {
  return value.IsInt64() ? std::clamp<int64_t>(value.GetInt64(), 0, int64_t{1} << 53) : 0;
}

std::string WaveFolder::read(std::string_view name) const {
  std::error_code ignored;
  const bool is_inside = name.find('/') == std::string_view::npos &&
                         is_regular_file(symlink_status(path_ / name, ignored));
  return is_inside ? read_file(path_ / name) : "";
}

rapidjson::Document WaveFolder::parse(std::string_view name) const {
  rapidjson::Document document;
  const std::string bytes = read(name);
  if (!bytes.empty() &&
      document.Parse<rapidjson::kParseIterativeFlag>(bytes.data(), bytes.size()).HasParseError()) {
    throw Error("{} is not JSON at byte {}; decode the thread trace again with 'gputap att'",
                (path_ / name).string(), document.GetErrorOffset());
  }
  return document;
}

}  // namespace gputap::view
