#include <algorithm>
#include <optional>
#include <set>

#include "att/output/output_file.h"
#include "att/output/profile_files.h"
#include "att/output/text.h"
#include "support/error.h"
#include "support/json.h"

namespace gputap::att {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t max_source_bytes = 64 << 20;
constexpr size_t max_copy_name_size = 72;

// Debug information can name any file, and the results are made to be passed on.
bool has_source_name(const fs::path& file) {
  static const std::set<std::string> extensions = {
      ".asm", ".c",   ".c++", ".cc",  ".cl",   ".clcpp", ".cpp", ".cu",  ".cuh", ".cxx", ".f",
      ".f03", ".f08", ".f90", ".f95", ".h",    ".h++",   ".hh",  ".hip", ".hpp", ".hxx", ".inc",
      ".inl", ".ipp", ".jl",  ".ll",  ".mlir", ".mojo",  ".py",  ".rs",  ".s",   ".tcc", ".tpp"};
  std::string extension = file.extension();
  for (char& c : extension) c = std::tolower(static_cast<unsigned char>(c));
  return extensions.contains(extension) ||
         (extension.empty() && file.native().find("/include/c++/") != std::string::npos);
}

std::optional<std::string> read_source(const fs::path& file) {
  std::error_code error;
  const fs::path target = fs::canonical(file, error);
  if (error || !has_source_name(target) || fs::file_size(target, error) > max_source_bytes) {
    return std::nullopt;
  }
  try {
    std::string text = read_file(target);
    if (text.find('\0') == std::string::npos) return text;
  } catch (const SystemError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

std::optional<std::string> find_source(const fs::path& file,
                                       std::span<const SourceMapping> mappings) {
  for (const SourceMapping& mapping : mappings) {
    const fs::path below = file.lexically_relative(mapping.from);
    if (below.empty() || *below.begin() == "..") continue;
    if (auto text = read_source(below == "." ? mapping.to : mapping.to / below)) return text;
  }
  return read_source(file);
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

std::vector<std::string> write_snapshots(const model::InstructionProfile& profile,
                                         std::span<const SourceMapping> mappings,
                                         const fs::path& folder) {
  std::set<std::string> files;
  for (const model::ProfiledFunction& function : profile.functions) {
    for (const model::ProfiledInstruction& instruction : function.instructions) {
      for (const model::SourceLine& frame : instruction.source) files.insert(frame.file);
    }
  }
  const auto write = [&](const std::string& name, std::string_view bytes) {
    (OutputFile(folder / name) << bytes).flush();
  };
  nlohmann::json tree;
  size_t count = 0;
  std::vector<std::string> missing;
  for (const fs::path file : files) {
    const std::optional<std::string> text = find_source(file, mappings);
    if (!text) {
      missing.push_back(file);
      continue;
    }
    nlohmann::json* node = &tree;
    for (const fs::path& part : file) {
      if (!node->is_object()) *node = nlohmann::json::object();
      node = &(*node)[valid_utf8(part.native())];
    }
    const std::string name = copy_name(count++, file);
    *node = name;
    write(name, *text);
  }
  if (count > 0) write("snapshots.json", to_text(tree));
  return missing;
}

}  // namespace gputap::att
