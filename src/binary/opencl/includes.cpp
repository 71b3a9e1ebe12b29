// Finds the headers of an OpenCL source. The text is scanned, so that headers under any condition
// are found; the preprocessor is asked only where a macro makes up a name.
#include <deque>
#include <set>

#include "binary/opencl/source.h"
#include "binary/source_file.h"
#include "support/error.h"
#include "support/file.h"

namespace gputap::binary {
namespace {

namespace fs = std::filesystem;

constexpr size_t max_include_count = 1024;
constexpr size_t max_include_bytes = 64 << 20;

struct Directive {
  std::string name;  // Empty if a macro gives it.
  bool is_angled = false;
};

std::vector<Directive> directives_in(std::string_view text) {
  std::vector<Directive> directives;
  const auto skip_blanks = [&](size_t at) {
    return std::min(text.find_first_not_of(" \t", at), text.size());
  };
  for (size_t at = 0; (at = text.find('#', at)) != std::string_view::npos;) {
    at = skip_blanks(at + 1);
    if (!text.substr(at).starts_with("include")) continue;
    at = skip_blanks(at + std::string_view("include").size());
    if (at == text.size()) break;
    const char opening = text[at++];
    if (opening != '"' && opening != '<') {
      directives.emplace_back();
      continue;
    }
    const size_t end = std::min(text.find_first_of("\">\n", at), text.size());
    directives.push_back({std::string(text.substr(at, end - at)), opening == '<'});
    at = end;
  }
  return directives;
}

class Collector {
 public:
  Collector(std::string_view text, std::string_view options, const fs::path& working_directory,
            bool is_trusted)
      : text_(text), options_(options), is_trusted_(is_trusted) {
    for (const fs::path& folder : include_folders(options))
      folders_.push_back(working_directory / folder);
    folders_.push_back(working_directory);
  }

  std::map<std::string, std::string> collect() && {
    for (pending_.push_back({text_}); !pending_.empty(); pending_.pop_front()) {
      const Includer& includer = pending_.front();
      for (const Directive& directive : directives_in(includer.text)) {
        if (!directive.name.empty()) {
          find(directive, includer);
        } else if (is_trusted_ && computed_from_.insert(includer.name_folder).second) {
          for (const std::string& name : computed_names()) find({name}, includer);
        }
      }
    }
    return std::move(includes_);
  }

 private:
  // The main text comes from no file, and has neither folder.
  struct Includer {
    std::string_view text;
    fs::path real_folder{};
    fs::path name_folder{};
  };

  const std::vector<std::string>& computed_names() {
    try {
      if (!computed_names_) computed_names_ = preprocessed_includes(text_, options_, folders_);
    } catch (const Error&) {
      computed_names_.emplace();  // Without libclang, a build reads those headers from the disk.
    }
    return *computed_names_;
  }

  void find(const Directive& directive, const Includer& includer) {
    if (!directive.is_angled && !includer.real_folder.empty() &&
        add(includer.name_folder / directive.name, includer.real_folder / directive.name)) {
      return;
    }
    for (const fs::path& folder : folders_) {
      if (add(directive.name, folder / directive.name)) return;
    }
  }

  bool add(const fs::path& name, const fs::path& path) {
    std::error_code failed;
    const uintmax_t size = fs::file_size(path, failed);
    if (failed || size > room_ || !(is_trusted_ || read_source(path))) return false;
    if (includes_.contains(name) || includes_.size() == max_include_count) return true;
    try {
      // Files in /proc claim to be empty, and are left so.
      const std::string& text =
          includes_.emplace(name, size == 0 ? "" : read_file(path)).first->second;
      room_ -= size;
      // A cycle through "../" gives a longer name at each turn.
      if (scanned_.insert(name.lexically_normal()).second)
        pending_.push_back({text, path.parent_path(), name.parent_path()});
      return true;
    } catch (const SystemError&) {
      return false;
    }
  }

  std::string_view text_;
  std::string_view options_;
  bool is_trusted_;
  std::vector<fs::path> folders_;
  std::map<std::string, std::string> includes_;
  std::deque<Includer> pending_;
  std::set<fs::path> scanned_;
  std::set<fs::path> computed_from_;
  std::optional<std::vector<std::string>> computed_names_;
  size_t room_ = max_include_bytes;
};

}  // namespace

std::map<std::string, std::string> collect_includes(std::string_view text, std::string_view options,
                                                    const fs::path& working_directory,
                                                    bool is_trusted) {
  return Collector(text, options, working_directory, is_trusted).collect();
}

}  // namespace gputap::binary
