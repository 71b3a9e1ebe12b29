#include "binary/source_file.h"

#include <set>

#include "support/error.h"
#include "support/file.h"

namespace gputap::binary {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t max_source_bytes = 64 << 20;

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

}  // namespace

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

}  // namespace gputap::binary
