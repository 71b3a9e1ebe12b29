#include "apigen/generator/source_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "binary/clang/translation_unit.h"

namespace gputap::apigen {
namespace {

bool is_word_letter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

// Inside the parentheses of all pointers, and in front of any bounds or parameters.
size_t name_position(const std::string& type) {
  int depth = 0;  // Of template arguments and of the operands of typeof, _Atomic and attributes.
  for (size_t at = 0; at < type.size(); ++at) {
    const char letter = type[at];
    const bool opens_pointer = letter == '(' && (type[at + 1] == '*' || type[at + 1] == '&');
    const std::string_view before(type.data(), at);
    const bool opens_operand =
        letter == '(' && (before.ends_with("typeof ") || (at > 0 && is_word_letter(type[at - 1])));
    if (letter == '<' || opens_operand || (depth > 0 && letter == '(')) {
      ++depth;
    } else if (depth > 0) {
      if (letter == '>' || letter == ')') --depth;
    } else if (letter == ')' || letter == '[' || (letter == '(' && !opens_pointer)) {
      return at;
    }
  }
  return type.size();
}

std::string with_stars_left(std::string_view type) {
  std::string text;
  for (const char letter : type) {
    if ((letter == '*' || letter == '&') && text.ends_with(' ')) text.pop_back();
    if (text.ends_with('*') && is_word_letter(letter)) text += ' ';
    text += letter;
  }
  return text;
}

}  // namespace

std::string declarator(CXType type, const std::string& name) {
  const std::string spelled = binary::clang::take(clang_getTypeSpelling(type));
  const size_t at = name_position(spelled);
  std::string before = with_stars_left(spelled.substr(0, at));
  if (const size_t star = before.find("*("); star != std::string::npos)
    before.insert(star + 1, " ");
  const bool is_tight = before.ends_with(' ') || before.ends_with("(*") || before.ends_with("(&");
  return before + (name.empty() || is_tight ? "" : " ") + name +
         with_stars_left(spelled.substr(at));
}

std::string fill_in(std::string_view text, const std::map<std::string, std::string>& values) {
  std::string filled;
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t end = text[at] == '@' ? text.find('@', at + 1) : std::string_view::npos;
    const auto found = end != std::string_view::npos
                           ? values.find(std::string(text.substr(at + 1, end - at - 1)))
                           : values.end();
    filled += found != values.end() ? std::string_view(found->second) : text.substr(at, 1);
    if (found != values.end()) at = end;
  }
  return filled;
}

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char letter : text) {
    // Question marks could make a trigraph.
    const bool is_plain =
        letter >= ' ' && letter < 127 && letter != '"' && letter != '\\' && letter != '?';
    literal += is_plain ? std::string(1, letter) : fmt::format("\\{:03o}", letter);
  }
  return literal + '"';
}

std::string comment_text(std::string_view text) {
  std::string safe;
  for (const unsigned char letter : text) {
    if ((letter == '/' && safe.ends_with('*')) || (letter == '*' && safe.ends_with('/')))
      safe += ' ';
    safe += letter < ' ' || letter == '\\' ? ' ' : static_cast<char>(letter);
  }
  return safe;
}

std::string identifier_for(const std::string& path) {
  std::string name = path.substr(path.rfind('/') + 1);
  const bool is_library = name.starts_with("lib") && name.find(".so") != std::string::npos;
  name = name.substr(0, name.find('.')).substr(is_library ? 3 : 0);
  std::ranges::replace_if(name, [](char letter) { return !is_word_letter(letter); }, '_');
  return name.empty() || std::isdigit(name[0]) != 0 ? "lib" + name : name;
}

}  // namespace gputap::apigen
