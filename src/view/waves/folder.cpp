#include "view/waves/folder.h"

#include "support/error.h"
#include "support/file.h"
#include "trace/directory.h"

namespace gputap::view {

bool WaveFolder::has(std::string_view name) const {
  std::error_code ignored;
  return name.find('/') == std::string_view::npos &&
         is_regular_file(symlink_status(path_ / name, ignored)) && !is_empty(path_ / name, ignored);
}

bool WaveFolder::has_any() const {
  return has(index_name) || has(code_name) || has(occupancy_name) || !wave_files().empty();
}

std::map<std::string, std::array<int64_t, 4>> WaveFolder::wave_files() const {
  constexpr std::array<std::string_view, 4> prefixes{"se", "sm", "sl", "wv"};
  std::map<std::string, std::array<int64_t, 4>> files;
  for (const std::filesystem::path& file : trace::files_in(path_)) {
    const std::string stem = file.stem();
    const std::vector<std::string_view> words = split(stem, '_');
    if (file.extension() != ".json" || words.size() != prefixes.size()) continue;
    std::array<int64_t, 4> place{};
    for (size_t i = 0; i < place.size(); ++i) {
      const bool fits = words[i].starts_with(prefixes[i]);
      place[i] = fits ? parse_number<int64_t>(words[i].substr(2)).value_or(-1) : -1;
    }
    if (std::ranges::min(place) >= 0) files[file.filename()] = place;
  }
  return files;
}

std::string WaveFolder::read(std::string_view name) const {
  return has(name) ? read_file(path_ / name) : "";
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

JsonValue WaveFolder::try_parse(std::string_view name, simdjson::dom::parser& parser) const {
  return parser.parse(read(name));
}

}  // namespace gputap::view
