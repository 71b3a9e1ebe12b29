#include "view/waves/folder.h"

#include "support/error.h"
#include "support/file.h"

namespace gputap::view {

std::string WaveFolder::read(std::string_view name) const {
  std::error_code ignored;
  const bool is_inside = name.find('/') == std::string_view::npos &&
                         is_regular_file(symlink_status(path_ / name, ignored));
  return is_inside ? read_file(path_ / name) : "";
}

JsonValue WaveFolder::parse(std::string_view name, simdjson::dom::parser& parser) const {
  const std::string bytes = read(name);
  const JsonValue root = parser.parse(bytes.empty() ? "null" : bytes);
  if (root.error() != simdjson::SUCCESS) {
    throw Error("{} is not JSON that can be read; decode the thread trace again with 'gputap att'",
                (path_ / name).string());
  }
  return root;
}

}  // namespace gputap::view
