#include "binary/source_declaration.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "binary/tokens.h"
#include "binary/type_name.h"
#include "support/error.h"
#include "support/file.h"

namespace gputap::binary {
namespace {

using Words = std::vector<std::string_view>;

constexpr size_t max_searched_bytes = 256 << 20;
constexpr size_t max_declaration_bytes = 256 << 10;
constexpr uint32_t max_declaration_lines = 64;

bool opens(std::string_view word) { return word == "(" || word == "[" || word == "{"; }
bool closes(std::string_view word) { return word == ")" || word == "]" || word == "}"; }

// Consumes up to the bracket that closes one just read.
void skip_group(Tokens& tokens) {
  for (int depth = 1; depth > 0 && !tokens.peek().empty();) {
    const std::string_view word = tokens.next();
    depth += static_cast<int>(opens(word)) - static_cast<int>(closes(word));
  }
}

// The words of each parameter, without attributes and default values; nothing if the list does
// not end or holds a preprocessor line.
std::optional<std::vector<Words>> split_list(Tokens& tokens) {
  static const std::set<std::string_view> ignored{
      "__restrict__", "__restrict", "restrict", "volatile", "__grid_constant__",
      "typename",     "struct",     "class",    "enum",     "union"};
  std::vector<Words> list(1);
  int brackets = 0, angles = 0;
  bool in_default = false;
  for (std::string_view word; !(word = tokens.next()).empty() && word != "#";) {
    if (brackets == 0 && word == ")") {
      if (list.size() == 1 && (list[0].empty() || list[0] == Words{"void"})) list.clear();
      return list;
    }
    if ((word == "__attribute__" && tokens.accept("(")) || (word == "[" && tokens.peek() == "[")) {
      skip_group(tokens);
      continue;
    }
    brackets += static_cast<int>(opens(word)) - static_cast<int>(closes(word));
    if (brackets == 0) angles += static_cast<int>(word == "<") - static_cast<int>(word == ">");
    const bool outside = brackets == 0 && angles == 0;
    if (outside && word == ",") {
      list.emplace_back();
      in_default = false;
    } else if (outside && word == "=") {
      in_default = true;
    } else if (!in_default && !ignored.contains(word)) {
      list.back().push_back(word);
    }
  }
  return std::nullopt;
}

bool is_name(std::string_view word) {
  static const std::set<std::string_view> keywords{
      "const", "int", "char", "short", "long", "bool", "float", "double", "signed", "unsigned"};
  return is_identifier(word) && !keywords.contains(word);
}

std::string spelled(const Words& words) {
  std::string text;
  for (const std::string_view word : words) {
    if (word == "...") continue;
    if (!text.empty() && is_identifier(word) && text.back() != ':' && text.back() != '<') {
      text += ' ';
    }
    text += word;
  }
  return text;
}

Parameter parameter_of(Words words) {
  // A pointer to a function or an array: "int (*rows)[4]".
  const Words declarator{"(", "*"};
  const auto inner = std::ranges::search(words, declarator).end();
  if (words.end() - inner > 2 && is_name(inner[0]) && inner[1] == ")") {
    return {std::string(inner[0]), {Type::Kind::pointer, "", 8}};
  }
  const bool is_array = !words.empty() && words.back() == "]";
  if (is_array) words.erase(std::ranges::find(words, "["), words.end());
  Parameter parameter;
  const bool has_type = words.size() - std::ranges::count(words, "const") > 1;
  if (has_type && is_name(words.back()) && words[words.size() - 2] != "::") {
    parameter.name = words.back();
    words.pop_back();
  }
  parameter.type = is_array ? Type{Type::Kind::pointer, "", 8} : type_from_name(spelled(words));
  return parameter;
}

std::vector<Parameter> parameters_of(const std::vector<Words>& list, size_t count) {
  const auto is_pack = [](const Words& words) {
    return std::ranges::find(words.end() - std::min<size_t>(words.size(), 2), words.end(), "...") !=
           words.end();
  };
  const bool one_pack = std::ranges::count_if(list, is_pack) == 1 && count + 1 >= list.size();
  std::vector<Parameter> parameters;
  for (const Words& words : list) {
    const size_t copies = one_pack && is_pack(words) ? count + 1 - list.size() : 1;
    parameters.insert(parameters.end(), copies, parameter_of(words));
  }
  return parameters;
}

// Whether two types are both known, and not the same.
bool conflict(const Type& written, const Type& known) {
  const auto is_plain = [](const Type& type) {
    return type.kind != Type::Kind::opaque && type.kind != Type::Kind::structure;
  };
  if (!is_plain(written) || !is_plain(known) || known.name.empty()) return false;
  if (written.kind != known.kind || written.size != known.size) return true;
  return !written.element.empty() && !known.element.empty() &&
         conflict(written.element[0], known.element[0]);
}

// Each declaration of the kernel that starts within the first `name_room` bytes of `text` and
// whose body opens no earlier than `earliest_body`.
std::vector<std::vector<Parameter>> declarations(const Kernel& kernel, std::string_view text,
                                                 size_t name_room, size_t earliest_body) {
  std::vector<std::vector<Parameter>> found;
  Tokens tokens(text);
  for (std::string_view word; !(word = tokens.next()).empty();) {
    if (word.data() >= text.data() + name_room) break;
    if (word != kernel.name) continue;
    if (tokens.accept("<")) {  // A specialization.
      for (int depth = 1; depth > 0 && !(word = tokens.next()).empty();) {
        depth += static_cast<int>(word == "<") - static_cast<int>(word == ">");
      }
    }
    const auto list = tokens.accept("(") ? split_list(tokens) : std::nullopt;
    // A prototype may have other names than the definition.
    if (!list || tokens.peek() == ";" || tokens.peek().data() < text.data() + earliest_body)
      continue;
    std::vector<Parameter> parameters = parameters_of(*list, kernel.parameters.size());
    const auto agree = [](const Parameter& written, const Parameter& known) {
      return !conflict(written.type, known.type) &&
             (known.name.empty() || known.name.starts_with(written.name));
    };
    if (fits(parameters, kernel) && std::ranges::equal(parameters, kernel.parameters, agree)) {
      found.push_back(std::move(parameters));
    }
  }
  return found;
}

}  // namespace

const SourceFiles::Source& SourceFiles::open(const std::string& path) {
  if (const auto found = sources_.find(path); found != sources_.end()) return found->second;
  std::error_code failed;
  const uintmax_t size = std::filesystem::file_size(path, failed);
  if (failed) throw Error("{} is missing; put it back, or build with full debug information", path);
  if (size > max_searched_bytes) throw Error("{} is over the limit of 256 MiB", path);
  Source source{size == 0 ? "" : read_file(path), {0}, change_time(path)};
  for (size_t at = 0; (at = source.text.find('\n', at)) != std::string::npos;) {
    source.line_starts.push_back(++at);
  }
  source.line_starts.push_back(source.text.size());
  return sources_[path] = std::move(source);
}

std::optional<std::vector<Parameter>> SourceFiles::parameters(const Kernel& kernel,
                                                              const SourceLocation& location,
                                                              uint64_t build_time) {
  const Source& source = open(location.file);
  // An edit can swap two names and leave every type as it was.
  if ((location.file_size != 0 && location.file_size != source.text.size()) ||
      (build_time != 0 && source.time > build_time && source.time != location.file_time)) {
    throw Error("{} has changed since the build; build again", location.file);
  }
  if (location.line >= source.line_starts.size()) return std::nullopt;
  // nvcc records the line of the name, and clang's line table that of the opening brace.
  for (uint32_t line = location.line; line > 0 && location.line - line < max_declaration_lines;
       --line) {
    const size_t start = source.line_starts[line - 1];
    auto found = declarations(
        kernel, std::string_view(source.text).substr(start, max_declaration_bytes),
        source.line_starts[line] - start, source.line_starts[location.line - 1] - start);
    if (found.size() > 1) break;
    if (found.size() == 1) return std::move(found[0]);
  }
  return std::nullopt;
}

uint64_t change_time(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? status.st_mtime : 0;
}

}  // namespace gputap::binary
