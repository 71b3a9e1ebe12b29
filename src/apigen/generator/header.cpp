#include "apigen/generator/header.h"

#include <algorithm>
#include <set>

#include "support/error.h"

namespace gputap::apigen {
namespace {

using binary::clang::children;
using binary::clang::take;
using binary::clang::TranslationUnit;

const char* const main_file = "gputap-api.c";

// The text of the nearest comment that starts a line above `offset`, within one line.
std::string heading_above(std::string_view file, size_t offset) {
  while ((offset = file.rfind("\n/*", offset)) != std::string_view::npos) {
    std::string_view line = file.substr(offset + 3);
    line = line.substr(0, std::min(line.find('\n'), line.find("*/")));
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    std::string heading =
        lower_case(std::string(line.substr(0, line.find_last_not_of(" \t\r") + 1)));
    // Notes on reserved values stand in the middle of a run.
    if (heading.find("reserved") == std::string::npos) return heading;
    if (offset-- == 0) break;
  }
  return "";
}

}  // namespace

std::string include_lines(const std::vector<std::string>& headers) {
  std::string lines;
  for (const std::string& header : headers) lines += fmt::format("#include <{}>\n", header);
  return lines;
}

std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

Header::Header(const Overlay& overlay, std::vector<std::string> compiler_arguments)
    : includes_(include_lines(overlay.headers)),
      arguments_(std::move(compiler_arguments)),
      unit_(main_file, arguments_, {{main_file, includes_}}),
      top_level_(children(unit_.root())) {
  if (const auto errors = unit_.errors(); !errors.empty()) throw Error("{}", errors.front());
  std::vector<CXCursor> macros;
  std::set<std::string> seen;
  for (const CXCursor cursor : top_level_) {
    const std::string name = take(clang_getCursorSpelling(cursor));
    if (cursor.kind == CXCursor_TypedefDecl) {
      typedefs_[name] = clang_getCursorType(cursor);
    } else if (cursor.kind == CXCursor_MacroDefinition) {
      if (!clang_Cursor_isMacroFunctionLike(cursor) && !name.starts_with('_'))
        macros.push_back(cursor);
    } else if (cursor.kind == CXCursor_FunctionDecl && matches(overlay.functions, name) &&
               !matches(overlay.skip, name) && seen.insert(name).second) {
      read_function(cursor);
    }
  }
  read_constants(macros);
  std::ranges::sort(functions_, {}, &Declaration::name);
}

void Header::read_function(CXCursor cursor) {
  if (clang_getCursorLinkage(cursor) != CXLinkage_External || clang_Cursor_isVariadic(cursor)) {
    // A declaration with empty parentheses counts as variadic, and takes nothing.
    if (clang_getCursorType(cursor).kind != CXType_FunctionNoProto) return;
  }
  Declaration function{take(clang_getCursorSpelling(cursor)), clang_getCursorResultType(cursor)};
  for (int i = 0; i < clang_Cursor_getNumArguments(cursor); ++i) {
    const CXCursor parameter = clang_Cursor_getArgument(cursor, i);
    const std::string name = take(clang_getCursorSpelling(parameter));
    function.parameter_names.push_back(name.empty() ? fmt::format("arg{}", i) : name);
    function.parameter_types.push_back(clang_getCursorType(parameter));
  }
  functions_.push_back(std::move(function));
}

// libclang evaluates declarations but not macros, so each macro becomes a declaration.
void Header::read_constants(const std::vector<CXCursor>& macros) {
  std::string source = includes_;
  for (size_t i = 0; i < macros.size(); ++i) {
    source += fmt::format("static const __auto_type gputap_{} = ({});\n", i,
                          take(clang_getCursorSpelling(macros[i])));
  }
  std::vector<std::string> arguments = arguments_;
  arguments.insert(arguments.end(), {"-ferror-limit=0", "-w"});
  const TranslationUnit values(main_file, arguments, {{main_file, source}});
  for (const CXCursor cursor : children(values.root())) {
    const std::string name = take(clang_getCursorSpelling(cursor));
    if (cursor.kind != CXCursor_VarDecl || !name.starts_with("gputap_")) continue;
    CXEvalResult result = clang_Cursor_Evaluate(cursor);
    if (result == nullptr) continue;
    const CXCursor macro = macros.at(std::stoul(name.substr(name.find('_') + 1)));
    CXFile file = nullptr;
    unsigned offset = 0;
    clang_getFileLocation(clang_getCursorLocation(macro), &file, nullptr, nullptr, &offset);
    if (file != nullptr && clang_EvalResult_getKind(result) == CXEval_Int) {
      size_t size = 0;
      const char* text = clang_getFileContents(unit_.get(), file, &size);
      constants_.push_back(
          {{take(clang_getCursorSpelling(macro)), clang_EvalResult_getAsLongLong(result)},
           heading_above({text, size}, offset)});
    }
    clang_EvalResult_dispose(result);
  }
}

std::optional<CXType> Header::find_typedef(const std::string& name) const {
  const auto found = typedefs_.find(name);
  return found != typedefs_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace gputap::apigen
