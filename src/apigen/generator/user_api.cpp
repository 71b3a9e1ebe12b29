#include "apigen/generator/user_api.h"

#include <algorithm>

#include "apigen/generator/annotation.h"
#include "apigen/generator/own_files.h"
#include "apigen/generator/stand_ins.h"
#include "binary/tokens.h"
#include "support/error.h"
#include "support/file.h"

namespace gputap::apigen {
namespace {

namespace fs = std::filesystem;
using binary::clang::take;

const std::vector<std::string> cpp_flags{"-xc++", "-std=gnu++17"};
// A list of prototypes may mix the two languages.
constexpr const char* c_keywords =
    "#define restrict __restrict\n#define _Bool bool\n#define _Noreturn\n";

void parse_as(bool cpp, bool guesses, UserApi& api) {
  const Overlay& overlay = api.inputs.overlay;
  std::vector<std::string> flags = api.inputs.flags;
  flags.emplace_back("-w");
  for (const std::string& define : overlay.defines) flags.push_back("-D" + define);
  if (cpp) flags.insert(flags.end(), cpp_flags.begin(), cpp_flags.end());
  const std::string prelude =
      guesses ? c_keywords + stand_ins_for(c_keywords, overlay.headers, flags) : "";
  api.header = std::make_unique<Header>(overlay, flags, prelude);
  api.is_cpp = cpp;
}

// Sections are C++, and the rest C, so each tries its own language first.
void parse(const std::string& style, UserApi& api) {
  const bool needs_types = style != "sections" && style != "forward";
  const bool cpp_first = style == "sections";
  try {
    parse_as(cpp_first, cpp_first, api);
  } catch (const Error& first) {
    try {
      parse_as(!cpp_first, !cpp_first && !needs_types, api);
    } catch (const Error& second) {
      const std::string as_c = (cpp_first ? second : first).what();
      const std::string as_cpp = (cpp_first ? first : second).what();
      // C stumbles over extern "C"; a wrong stand-in makes C++ stumble in a system header.
      const bool is_cpp = as_c.ends_with("expected identifier or '('");
      throw Error("{}", is_cpp || (!needs_types && !as_cpp.starts_with("/usr/")) ? as_cpp : as_c);
    }
  }
}

bool is_only_c(CXType type) {
  return any_matches({"*(unnamed*", "*\\[static *"}, binary::clang::spelling(type)) ||
         clang_getCanonicalType(type).kind == CXType_VariableArray ||
         clang_getCanonicalType(target_of(type)).kind == CXType_VariableArray;
}

bool is_wide_vector(CXType written) {
  const CXType type = clang_getCanonicalType(written);
  return (type.kind == CXType_Vector || type.kind == CXType_ExtVector) &&
         clang_Type_getSizeOf(type) > 16;
}

class Chooser {
 public:
  Chooser(const std::string& style, UserApi& api) : style_(style), api_(api) {
    if (style == "trace" || style == "build") {
      ours_ = read_linkage(program_path().parent_path() / "libgputap.so");
    }
  }

  void consider(CXCursor cursor) {
    const Overlay& overlay = api_.inputs.overlay;
    const std::string name = take(clang_getCursorSpelling(cursor));
    if (!any_matches(overlay.functions, name) || any_matches(overlay.skip, name)) return;
    unsigned line = 0;
    const std::string file = file_of(cursor, &line);
    std::string symbol = take(clang_Cursor_getMangling(cursor));
    // A list of prototypes is no C++ header, though it was read as one.
    const bool is_listed =
        !fs::path(file).extension().native().starts_with(".h") || !has_c_linkage_;
    if (style_ == "sections" || (style_ == "forward" && symbol.starts_with("_Z") && is_listed)) {
      symbol = name;
    }
    const bool is_exported = api_.library && api_.library->functions.contains(symbol);
    if (!is_exported && !own_.contains(file)) return;
    const std::string reason = obstacle(cursor, symbol);
    if (reason.empty()) {
      api_.functions.push_back({cursor, symbol});
      symbols_.insert(symbol);
    } else if (style_ == "build" ? is_exported && !ours_.functions.contains(symbol)
                                 : is_exported || own_.at(file)) {
      api_.notes.push_back(fmt::format("{}:{}: {} is left out: {}", file, line, name, reason));
    }
    is_built_in = is_built_in || (is_exported && ours_.functions.contains(symbol));
  }

  bool is_built_in = false;

 private:
  std::string obstacle(CXCursor cursor, const std::string& symbol) const {
    const CXType type = clang_getCursorType(cursor);
    const Declaration function = declaration_of(cursor);
    if (clang_getCursorLinkage(cursor) != CXLinkage_External)
      return "it is static, so no library has it";
    if (!api_.library && clang_Cursor_isFunctionInlined(cursor) != 0)
      return "it is inline, so no library need have it";
    if (symbols_.contains(symbol))
      return "it overloads an earlier function, and C has one symbol for both";
    if (symbol.starts_with("_Z") || !binary::is_identifier(symbol)) return "it has C++ linkage";
    if (api_.library && !api_.library->functions.contains(symbol)) {
      return api_.inputs.library + " does not export it";
    }
    if (style_ == "sections") {
      const bool is_variadic =
          type.kind != CXType_FunctionNoProto && clang_Cursor_isVariadic(cursor) != 0;
      if (is_only_c(function.result) || std::ranges::any_of(function.parameter_types, is_only_c)) {
        return "C++ cannot spell its types; --style forward need not";
      }
      return is_variadic ? "a C++ caller cannot pass '...' on; --style forward can" : "";
    }
    if (clang_getFunctionTypeCallingConv(type) != CXCallingConv_C)
      return "it has another calling convention";
    if (is_wide_vector(function.result) ||
        std::ranges::any_of(function.parameter_types, is_wide_vector)) {
      return "it passes AVX vectors in registers";
    }
    if (style_ == "forward") return "";
    if (any_matches({"*setjmp", "*vfork", "getcontext"}, symbol)) return "it returns twice";
    if (ours_.imports.contains(symbol)) return "gputap calls it while it records";
    return api_.library && ours_.functions.contains(symbol) ? "gputap wraps it already" : "";
  }

  const std::string& style_;
  UserApi& api_;
  const std::map<std::string, bool> own_ = own_files(*api_.header);
  const bool has_c_linkage_ =
      std::ranges::any_of(api_.header->all_functions(), [&](CXCursor cursor) {
        return own_.contains(file_of(cursor)) &&
               !take(clang_Cursor_getMangling(cursor)).starts_with("_Z");
      });
  Linkage ours_;
  std::set<std::string> symbols_;
};

// A misspelt name would otherwise do nothing, silently.
void check_rules(UserApi& api) {
  for (const Rule& rule : api.inputs.overlay.rules) {
    for (const auto& [key, code] : rule.settings) {
      if (!any_matches({"call", "work", "queue", "command", "launch", "builds", "site", "writes",
                        "reads", "offset", "written", "device", "read", "read_offset"},
                       key) ||
          (key == "site" && code == "always"))
        continue;
      throw Error("{}: '{}' is for the built-in APIs only; see docs/overlays.md", rule.place, key);
    }
    std::map<std::string, std::string> unused = rule.parameters;
    bool applies = false;
    for (const CXCursor cursor : api.header->all_functions()) {
      const Declaration function = declaration_of(cursor);
      if (!rule.applies_to(function.name, function.parameter_names)) continue;
      applies = true;
      for (const std::string& name : function.parameter_names) {
        std::erase_if(unused,
                      [&](const auto& entry) { return any_matches({entry.first.c_str()}, name); });
      }
    }
    if (!applies)
      throw Error("{}: this rule matches no function in the headers; correct or remove it",
                  rule.place);
    if (unused.empty()) continue;
    throw Error(
        "{}: none of this rule's functions has a parameter '{}'; unnamed ones are arg0, arg1, ...",
        rule.place, unused.begin()->first);
  }
}

}  // namespace

UserApi::UserApi(const Request& request) : inputs(look_up(request)) {
  if (!inputs.library.empty()) library = read_linkage(inputs.library);
  parse(request.style, *this);
  clang_getInclusions(
      header->unit().get(),
      [](CXFile file, CXSourceLocation*, unsigned depth, CXClientData files) {
        if (depth > 0)
          static_cast<std::vector<std::string>*>(files)->push_back(
              fs::absolute(take(clang_getFileName(file))));
      },
      &inputs.files);
  if (!inputs.overlay_is_shipped) check_rules(*this);
  Chooser chooser(request.style, *this);
  for (const CXCursor cursor : header->all_functions()) chooser.consider(cursor);
  if (!functions.empty()) return;
  if (chooser.is_built_in && request.style == "build") {
    notes.push_back(fmt::format("{} is traced without --api", inputs.library));
    return;
  }
  std::string listed;
  for (size_t i = 0; i < std::min<size_t>(notes.size(), 8); ++i) listed += "\n  " + notes[i];
  throw Error("{} declares no function to wrap{}; check the {}{}", inputs.overlay.headers[0],
              library ? " that " + inputs.library + " exports" : "",
              request.functions.empty() && request.skip.empty()
                  ? "file, and the macros that it needs from -D"
                  : "patterns",
              listed);
}

std::string define_lines(const Overlay& overlay) {
  std::string lines;
  for (const std::string& define : overlay.defines) {
    const size_t equals = define.find('=');
    const std::string name = define.substr(0, equals);
    const std::string value = equals == std::string::npos ? "1" : define.substr(equals + 1);
    lines += fmt::format("#ifndef {}\n#define {} {}\n#endif\n", name.substr(0, name.find('(')),
                         name, value.substr(0, value.find('\n')));
  }
  return lines;
}

}  // namespace gputap::apigen
