#include "replay/opencl/headers.h"

#include <fcntl.h>
#include <unistd.h>

#include <set>

#include "support/error.h"

namespace gputap::replay::opencl {
namespace {

namespace fs = std::filesystem;

bool is_on_disk(const fs::path& path, std::string_view text) {
  std::error_code failed;
  return fs::file_size(path, failed) == text.size() && (text.empty() || read_file(path) == text);
}

// The outermost folders of the headers that were named by an absolute path, which -I cannot
// redirect. Empty if all those headers are unchanged on disk.
std::vector<std::string> stale_folders(const std::map<std::string, std::string>& includes) {
  std::set<std::string> all;
  bool is_stale = false;
  for (const auto& [name, text] : includes) {
    if (!name.starts_with('/') || name.rfind('/') == 0) continue;
    all.insert(fs::path(name).parent_path());
    is_stale = is_stale || !is_on_disk(name, text);
  }
  std::vector<std::string> outermost;
  for (const std::string& folder : all) {
    if (is_stale && (outermost.empty() || !folder.starts_with(outermost.back())))
      outermost.push_back(folder);
  }
  return outermost;
}

// Puts `root` before each path that starts with one of the folders.
std::string moved(std::string_view text, const std::vector<std::string>& folders,
                  const std::string& root) {
  constexpr std::string_view before_path = " \t=\"<(I";
  std::string result;
  for (size_t at = 0; at < text.size(); result += text[at++]) {
    const auto starts_here = [&](const std::string& folder) {
      return text.substr(at).starts_with(folder);
    };
    if (text[at] == '/' && at > 0 && before_path.find(text[at - 1]) != std::string_view::npos &&
        std::ranges::any_of(folders, starts_here)) {
      result += root;
    }
  }
  return result;
}

}  // namespace

RestoredHeaders::RestoredHeaders(const model::KernelCode::Source& source) {
  constexpr std::string_view depth = "a/a/a/a";  // Room for names that start with "../".
  // Drivers split options at every space, quoted or not.
  fs::path reached = folder_.path();
  if (reached.native().find(' ') != std::string::npos) {
    parent_ = File(reached.parent_path(), O_PATH);
    reached = fmt::format("/proc/{}/fd/{}", getpid(), parent_.descriptor()) / reached.filename();
  }
  const std::string root = reached / "root";
  const std::vector<std::string> stale = stale_folders(source.includes);
  text_ = moved(source.text, stale, root);
  options_ = moved(source.options, stale, root);
  if (source.includes.empty()) return;
  fs::create_directories(folder_.path() / depth);
  for (const auto& [name, text] : source.includes) {
    // The names come from the trace, so none may lead out of the folder.
    const fs::path inside =
        (name.starts_with('/') ? fs::path("root" + name) : fs::path(depth) / name)
            .lexically_normal();
    if (*inside.begin() == ".." || !inside.has_filename()) continue;
    fs::create_directories((folder_.path() / inside).parent_path());
    write_file(folder_.path() / inside, moved(text, stale, root));
  }
  options_ = fmt::format("-I {} {}", (reached / depth).string(), options_);
}

}  // namespace gputap::replay::opencl
