#include <algorithm>
#include <optional>
#include <set>

#include "att/output/output_file.h"
#include "att/output/profile_files.h"
#include "att/output/text.h"
#include "binary/source_file.h"
#include "support/error.h"
#include "support/json.h"

namespace gputap::att {
namespace {

namespace fs = std::filesystem;

constexpr size_t max_copy_name_size = 72;

std::optional<std::string> find_source(const fs::path& file,
                                       std::span<const SourceMapping> mappings) {
  for (const SourceMapping& mapping : mappings) {
    const fs::path below = file.lexically_relative(mapping.from);
    if (below.empty() || *below.begin() == "..") continue;
    if (auto text = binary::read_source(below == "." ? mapping.to : mapping.to / below))
      return text;
  }
  return binary::read_source(file);
}

// The name is written in JSON too, and must be the same there.
std::string copy_name(size_t number, const fs::path& file) {
  std::string name = file.filename();
  name.erase(0, name.size() - std::min(name.size(), max_copy_name_size));
  return valid_utf8(fmt::format("source_{}_{}", number, name));
}

}  // namespace

SourceMapping parse_source_mapping(std::string_view text) {
  const size_t cut = text.find('=');
  if (cut == 0 || cut >= text.size() - 1 || text.empty()) {
    throw Error("--source-map {} is not OLD=NEW, as in /build/src=./src", text);
  }
  return {fs::path(text.substr(0, cut)).lexically_normal(), text.substr(cut + 1)};
}

std::set<std::string> write_snapshots(const model::InstructionProfile& profile,
                                      std::span<const SourceMapping> mappings,
                                      const fs::path& folder) {
  std::set<std::string> files;
  for (const model::ProfiledFunction& function : profile.functions) {
    for (const model::ProfiledInstruction& instruction : function.instructions) {
      for (const model::SourceLine& frame : instruction.source) files.insert(frame.file);
    }
  }
  std::map<std::string, std::string> sources;
  std::set<std::string> missing;
  for (const std::string& file : files) {
    if (std::optional<std::string> text = find_source(file, mappings)) {
      sources[file] = std::move(*text);
    } else {
      missing.insert(file);
    }
  }
  write_snapshots(sources, folder);
  return missing;
}

void write_snapshots(const std::map<std::string, std::string>& sources, const fs::path& folder) {
  const auto write = [&](const std::string& name, std::string_view bytes) {
    (OutputFile(folder / name) << bytes).flush();
  };
  nlohmann::json tree;
  size_t count = 0;
  for (const auto& [file, text] : sources) {
    if (text.empty()) continue;
    nlohmann::json* node = &tree;
    for (const fs::path& part : fs::path(file)) {
      if (!node->is_object()) *node = nlohmann::json::object();
      node = &(*node)[valid_utf8(part.native())];
    }
    const std::string name = copy_name(count++, file);
    *node = name;
    write(name, text);
  }
  if (count > 0) write("snapshots.json", to_text(tree));
}

}  // namespace gputap::att
