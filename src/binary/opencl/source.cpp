#include "binary/opencl/source.h"

#include <algorithm>
#include <deque>

#include "support/error.h"
#include "support/file.h"
#include "support/json.h"
#include "support/subprocess.h"

namespace gputap::binary {
namespace {

namespace fs = std::filesystem;

constexpr size_t max_include_count = 1024;
constexpr size_t max_include_bytes = 64 << 20;

// Splits at spaces outside double quotes, and joins "-D", "X" into "-DX".
std::vector<std::string> split_options(std::string_view options) {
  std::vector<std::string> words(1);
  bool quoted = false;
  for (size_t i = 0; i < options.size(); ++i) {
    std::string& word = words.back();
    if (options[i] == '\\' && i + 1 < options.size()) {
      word += options[++i];
    } else if (options[i] == '"') {
      quoted = !quoted;
    } else if (quoted || std::isspace(static_cast<unsigned char>(options[i])) == 0) {
      word += options[i];
    } else if (!word.empty() && word != "-D" && word != "-U" && word != "-I") {
      words.emplace_back();
    }
  }
  return words;
}

// Options come from a trace, and others could make clang load a plugin or write a file.
bool is_harmless(std::string_view option) {
  static constexpr std::string_view known[] = {
      "-cl-std=CL1.0",    "-cl-std=CL1.1",         "-cl-std=CL1.2",
      "-cl-std=CL2.0",    "-cl-std=CL3.0",         "-cl-std=CLC++",
      "-cl-std=CLC++1.0", "-cl-fast-relaxed-math", "-cl-std=CLC++2021"};
  return (option.size() > 2 && (option.starts_with("-D") || option.starts_with("-U"))) ||
         std::ranges::count(known, option) != 0;
}

std::vector<std::string> included_names(std::string_view text) {
  std::vector<std::string> names;
  const auto skip_blanks = [&](size_t at) {
    return std::min(text.find_first_not_of(" \t", at), text.size());
  };
  for (size_t at = 0; (at = text.find('#', at)) != std::string_view::npos;) {
    at = skip_blanks(at + 1);
    if (!text.substr(at).starts_with("include")) continue;
    at = skip_blanks(at + std::string_view("include").size());
    if (at == text.size() || (text[at] != '"' && text[at] != '<')) continue;
    const size_t end = std::min(text.find_first_of("\">\n", ++at), text.size());
    names.emplace_back(text.substr(at, end - at));
    at = end;
  }
  return names;
}

}  // namespace

std::map<std::string, std::string> collect_includes(std::string_view text, std::string_view options,
                                                    const fs::path& working_directory) {
  std::vector<fs::path> folders{working_directory};  // The first is the including file's.
  for (const std::string& option : split_options(options)) {
    if (option.starts_with("-I")) folders.push_back(working_directory / option.substr(2));
  }
  folders.push_back(working_directory);
  std::map<std::string, std::string> includes;
  size_t room = max_include_bytes;
  // The main text comes from no file, so -I goes before the working directory there.
  std::deque<std::pair<std::string_view, fs::path>> pending{{text, folders[1]}};
  for (; !pending.empty(); pending.pop_front()) {
    folders[0] = pending.front().second;
    for (const std::string& name : included_names(pending.front().first)) {
      for (const fs::path& folder : folders) {
        if (includes.contains(name) || includes.size() == max_include_count) break;
        const fs::path path = folder / name;
        std::error_code failed;
        const uintmax_t size = fs::file_size(path, failed);
        if (failed || size > room) continue;
        try {
          // Files in /proc claim to be empty, and are left so.
          const auto added = includes.emplace(name, size == 0 ? "" : read_file(path)).first;
          pending.emplace_back(added->second, path.parent_path());
          room -= size;
        } catch (const SystemError&) {
          continue;
        }
      }
    }
  }
  return includes;
}

std::vector<Kernel> opencl_kernels(const OpenClSource& source) {
  std::vector<std::string> options = split_options(source.options);
  std::erase_if(options, [](const std::string& option) { return !is_harmless(option); });
  const nlohmann::json request{
      {"text", source.text}, {"options", options}, {"includes", source.includes}};
  std::vector<Kernel> kernels;
  for (const auto& entry : nlohmann::json::parse(
           run_helper("opencl-signatures", {}, to_text(request), std::chrono::seconds(30)))) {
    const std::string name = entry.at("name");
    kernels.push_back({.name = name,
                       .full_name = name,
                       .symbol = name,
                       .parameters = entry.at("parameters").get<std::vector<Parameter>>()});
  }
  return kernels;
}

}  // namespace gputap::binary
