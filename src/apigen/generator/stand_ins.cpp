// Clang says which names it does not know, and the words around each say what it must be.
#include "apigen/generator/stand_ins.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "apigen/generator/header.h"
#include "binary/tokens.h"

namespace gputap::apigen {
namespace {

using binary::is_identifier;
using binary::Tokens;
using binary::clang::take;
using binary::clang::TranslationUnit;

// One error can hide the next in its declaration, but none hides this many.
constexpr int max_rounds = 64;

const Patterns unknown_name_errors{"unknown type name *", "use of undeclared identifier *",
                                   "no template named *", "no type named *",
                                   "no member named *",   "a type specifier is required *"};
const Patterns stray_word_errors{"expected function body *", "expected ';' after top level *",
                                 "variable has incomplete type *"};
const Patterns standard_integers{"size_t", "ptrdiff_t", "int[0-9]*_t", "uint[0-9]*_t", "uintptr_t"};
const Patterns macro_names{"*API",  "*API_*",  "*APIENTRY", "*EXPORT*",    "*EXTERN*",
                           "*CALL", "*PUBLIC", "*DECL",     "*ATTRIBUTE*", "*DEPRECATED*"};
const std::set<std::string_view> type_words{"void",   "bool",  "char",   "short",    "int",
                                            "long",   "float", "double", "unsigned", "signed",
                                            "struct", "union", "enum",   "extern"};

bool is_capitals(std::string_view word) {
  return is_identifier(word) &&
         std::ranges::none_of(word, [](unsigned char letter) { return std::islower(letter); });
}

std::string macro(std::string_view name, const Tokens& after) {
  return fmt::format("#define {}{}\n", name, after.peek() == "(" ? "(...)" : "");
}

// In front of a whole type, as in "EXPORT int f()" or "EXPORT size_t f()".
bool is_macro(std::string_view name, Tokens after) {
  if (is_capitals(name) && any_matches(macro_names, std::string(name))) return true;
  if (!is_capitals(name) && !name.starts_with("__")) return false;
  if (after.accept("(")) return after.peek() != "*" && after.peek() != "&";
  while (after.accept("const") || after.accept("volatile")) {
  }
  const std::string_view next = after.next();
  const std::string_view then = after.next();
  return type_words.contains(next) || (is_identifier(next) && !is_capitals(next) &&
                                       (is_identifier(then) || then == "*" || then == "::"));
}

size_t start_of_name(std::string_view text, size_t at) {
  while (at > 0 && (text[at - 1] == ':' || text[at - 1] == '_' ||
                    std::isalnum(static_cast<unsigned char>(text[at - 1])) != 0)) {
    --at;
  }
  return at;
}

std::string type_or_macro(Tokens tokens, bool is_assigned) {
  tokens.accept("::");
  std::string opening;
  std::string closing;
  std::string_view name = tokens.next();
  for (; tokens.accept("::"); name = tokens.next()) {
    opening += fmt::format("namespace {} {{ ", name);
    closing += " }";
  }
  if (!is_identifier(name)) return "";
  if (opening.empty() && is_macro(name, tokens)) return macro(name, tokens);
  if (opening.empty() && any_matches(standard_integers, std::string(name))) {
    return "#include <stddef.h>\n#include <stdint.h>\n";
  }
  // An array's bound or a default argument.
  if (is_assigned || tokens.peek() == "]")
    return fmt::format("{}enum {{ {} = 1 }};{}\n", opening, name, closing);
  if (tokens.peek() == "(" && opening.empty() &&
      Tokens(tokens.rest().substr(tokens.rest().find('(') + 1)).peek() != "*") {
    return "";  // A function without a result type.
  }
  return fmt::format("{0}{1}struct {2} {{ {2}(...); }};{3}\n", opening,
                     tokens.peek() == "<" ? "template <class...> " : "", name, closing);
}

std::string stand_in(const TranslationUnit& unit, CXDiagnostic error) {
  CXFile file = nullptr;
  unsigned offset = 0;
  clang_getSpellingLocation(clang_getDiagnosticLocation(error), &file, nullptr, nullptr, &offset);
  size_t size = 0;
  const char* contents = file != nullptr ? clang_getFileContents(unit.get(), file, &size) : nullptr;
  if (contents == nullptr || offset > size) return "";
  const std::string_view text(contents, size);
  const size_t start = start_of_name(text, offset);
  const std::string_view before = text.substr(0, text.substr(0, start).find_last_not_of(" \t") + 1);
  Tokens tokens(text.substr(start));
  const std::string message = take(clang_getDiagnosticSpelling(error));
  if (any_matches(unknown_name_errors, message))
    return type_or_macro(tokens, before.ends_with('='));
  const std::string_view word = tokens.next();
  if (message.ends_with("forward references to 'enum' types"))
    return fmt::format("enum {} {{}};\n", word);
  if (!any_matches(stray_word_errors, message) || !is_capitals(word)) return "";
  // After a missing semicolon, the word is the next declaration's type.
  const bool ends_declaration = !is_identifier(tokens.peek()) || is_capitals(tokens.peek());
  return ends_declaration || !message.starts_with("expected function") ? macro(word, tokens) : "";
}

}  // namespace

std::string stand_ins_for(const std::string& start, const std::vector<std::string>& headers,
                          std::vector<std::string> compiler_arguments) {
  compiler_arguments.insert(compiler_arguments.end(), {"-ferror-limit=0", "-fno-spell-checking"});
  std::set<std::string> known{""};
  std::string prelude;
  for (int round = 0; round < max_rounds; ++round) {
    const TranslationUnit unit(main_file, compiler_arguments,
                               {{main_file, start + prelude + include_lines(headers)}});
    const size_t before = prelude.size();
    for (unsigned i = 0; i < clang_getNumDiagnostics(unit.get()); ++i) {
      CXDiagnostic diagnostic = clang_getDiagnostic(unit.get(), i);
      if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error) {
        const auto [line, added] = known.insert(stand_in(unit, diagnostic));
        if (added) prelude += *line;
      }
      clang_disposeDiagnostic(diagnostic);
    }
    if (prelude.size() == before) break;
  }
  return prelude;
}

}  // namespace gputap::apigen
