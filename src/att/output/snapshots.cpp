#include <algorithm>
#include <optional>
#include <set>

#include "att/output/output_file.h"
#include "att/output/profile_files.h"
#include "binary/source_file.h"
#include "support/error.h"
#include "support/json.h"
#include "support/json_writer.h"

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
  std::string storage;
  nlohmann::json tree;
  size_t count = 0;
  for (const auto& [file, text] : sources) {
    if (text.empty()) continue;
    nlohmann::json* node = &tree;
    for (const fs::path& part : fs::path(file)) {
      if (!node->is_object()) *node = nlohmann::json::object();
      node = &(*node)[std::string(valid_utf8(part.native(), storage))];
    }
    std::string name = fs::path(file).filename();
    name.erase(0, name.size() - std::min(name.size(), max_copy_name_size));
    // The name is written in JSON too, and must be the same there.
    *node = name = fmt::format("source_{}_{}", count++, valid_utf8(name, storage));
    (OutputFile(folder / name) << text).flush();
  }
  if (count > 0) (OutputFile(folder / "snapshots.json") << to_text(tree)).flush();
}

}  // namespace gputap::att
