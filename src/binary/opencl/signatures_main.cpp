// The helper program behind source.h: a source in, and its kernels, its variables, its use of
// memory or its headers' names out, as JSON.

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <regex>
#include <set>

#include "binary/bytes.h"
#include "binary/clang/pointer_flow.h"
#include "binary/clang/translation_unit.h"
#include "binary/opencl/source.h"
#include "support/file.h"
#include "support/json.h"

namespace gputap::binary {
namespace {

using clang::take;

// Turns "const __global unsigned int __attribute__((ext_vector_type(4)))*" into "const uint4*".
std::string opencl_spelling(std::string name, bool keep_const) {
  static const std::regex qualifier(
      R"(\b(const|volatile|restrict|(__)?(read_only|write_only|read_write))"
      R"(|__(private|global|local|constant|generic))\b ?)");
  static const std::regex constant(R"(^[^*]*\b(const|__constant)\b)");
  static const std::pair<std::regex, const char*> rewrites[] = {
      {std::regex(R"( *((?:\*|\[\d+\])*) +__attribute__\(\(ext_vector_type\((\d+)\)\)\))"), "$2$1"},
      {std::regex(R"(\bunsigned )"), "u"},
      {std::regex(R"(_Atomic\((\w+)\))"), "atomic_$1"},
      {std::regex(R"( +(\*|\[|$))"), "$1"}};
  const bool is_const = keep_const && std::regex_search(name, constant);
  name = std::regex_replace(name, qualifier, "");
  for (const auto& [pattern, text] : rewrites) name = std::regex_replace(name, pattern, text);
  return is_const ? "const " + name : name;
}

void respell(Type& type, bool is_target) {
  const bool is_pointer = type.kind == Type::Kind::pointer;
  type.name = opencl_spelling(type.name, is_pointer || is_target);
  if (type.name.starts_with("atomic_") && !is_pointer) {
    type.kind = opencl_builtin_type(type.name.substr(type.name.find('_') + 1)).value_or(type).kind;
  }
  for (Type& element : type.element) respell(element, is_pointer);
  for (Field& field : type.fields) respell(field.type, false);
}

Type parameter_type(CXType passed) {
  Type type = clang::describe(passed);
  const bool is_local = type.name.find("__local") != std::string::npos;
  respell(type, false);
  if (is_local) type.name.insert(0, "__local ");
  return type;
}

// libclang tells of the kernel keyword only in the text that it prints.
bool is_kernel(CXCursor function) {
  static const std::regex keyword(R"(\b(__kernel|kernel|device_kernel)\b)");
  return std::regex_search(take(clang_getCursorPrettyPrinted(function, nullptr)), keyword);
}

// Clang takes a type that it does not know for an int, also behind a typedef or in a field.
bool is_broken(CXCursor cursor, std::set<std::string>& seen) {
  if (cursor.kind == CXCursor_TypeRef) {
    cursor = clang_getCursorReferenced(cursor);
    if (!seen.insert(take(clang_getCursorUSR(cursor))).second) return false;
  }
  return clang_isInvalidDeclaration(cursor) != 0 ||
         std::ranges::any_of(clang::children(cursor),
                             [&](CXCursor child) { return is_broken(child, seen); });
}

nlohmann::json describe_kernel(CXCursor function) {
  std::vector<Parameter> parameters;
  // The function's type has arrays already turned into pointers.
  const CXType signature = clang_getCanonicalType(clang_getCursorType(function));
  uint64_t end = 0;
  for (int i = 0; i < clang_Cursor_getNumArguments(function); ++i) {
    const CXCursor cursor = clang_Cursor_getArgument(function, i);
    const CXType passed = clang_getArgType(signature, i);
    std::set<std::string> seen;
    const Type type = is_broken(cursor, seen) ? Type{} : parameter_type(passed);
    const uint64_t offset = align_up(end, std::max(clang_Type_getAlignOf(passed), 1LL));
    parameters.push_back({take(clang_getCursorSpelling(cursor)), type, offset, type.size});
    end = offset + type.size;
  }
  return {{"name", take(clang_getCursorSpelling(function))}, {"parameters", parameters}};
}

// A source from a trace could name any file. This view of the disk has clang's own headers and
// nothing else.
File narrow_view() {
  const std::string headers = clang::resource_directory();
  const nlohmann::json root{
      {"type", "directory-remap"}, {"name", headers}, {"external-contents", headers}};
  const nlohmann::json description{
      {"version", 0}, {"fallthrough", false}, {"roots", nlohmann::json::array({root})}};
  File view(memfd_create("view", 0), "a file in memory");
  view.write_at(0, to_text(description));
  return view;
}

clang::TranslationUnit parse(const nlohmann::json& request) {
  const std::string folder = "/nonexistent/gputap/";
  const std::string main = folder + "<source>.cl";
  std::map<std::string, std::string> files{{main, request.at("text")}};
  const nlohmann::json includes = request.value("includes", nlohmann::json::object());
  for (const auto& [name, text] : includes.items()) {
    files.emplace(name.starts_with('/') ? name : folder + name, text);
  }
  std::vector<std::string> arguments{
      "-xcl",
      request.value("narrow", false) ? "--target=spir" : "--target=spir64",
      "-w",
      "-nostdlibinc",
      "-ferror-limit=0",
      "-I" + folder,
      "-D__IMAGE_SUPPORT__=1"};
  for (const std::string& path : request.value("folders", std::vector<std::string>()))
    arguments.push_back("-I" + path);
  std::string version = "120";
  for (const std::string option : request.at("options")) {
    if (option.starts_with("-cl-std=CLC++")) arguments[0] = "-xclcpp";
    if (option.starts_with("-cl-std=") && !option.starts_with("-cl-std=CL1")) version = "300";
    arguments.push_back(option);
  }
  // Drivers define it, and headers that the host shares test it.
  arguments.push_back("-D__OPENCL_VERSION__=" + version);
  const File view = narrow_view();
  if (!request.contains("folders")) {
    arguments.insert(arguments.end(),
                     {"-ivfsoverlay", "/proc/self/fd/" + std::to_string(view.descriptor())});
  }
  return {main, arguments, files, request.contains("variables") || request.contains("uses")};
}

nlohmann::json includes_of(const clang::TranslationUnit& unit) {
  std::set<std::string> names;
  for (const CXCursor cursor : clang::children(unit.root())) {
    if (cursor.kind == CXCursor_InclusionDirective)
      names.insert(take(clang_getCursorSpelling(cursor)));
  }
  return names;
}

nlohmann::json kernels_of(const clang::TranslationUnit& unit) {
  nlohmann::json kernels = nlohmann::json::array();
  std::map<std::string, size_t> places;
  for (const CXCursor cursor : clang::children(unit.root())) {
    if (cursor.kind != CXCursor_FunctionDecl || !is_kernel(cursor)) continue;
    // A definition comes after its prototypes, and has the names that count.
    const auto place = places.emplace(take(clang_getCursorSpelling(cursor)), places.size()).first;
    kernels[place->second] = describe_kernel(cursor);
  }
  return kernels;
}

bool is_mutable_global(CXCursor variable) {
  static const std::regex elsewhere(R"(\b__(constant|local)\b[^*]*$)");
  CXType type = clang_getCanonicalType(clang_getCursorType(variable));
  return clang_Cursor_hasVarDeclGlobalStorage(variable) == 1 &&
         clang_isConstQualifiedType(type) == 0 &&
         !std::regex_search(take(clang_getTypeSpelling(type)), elsewhere);
}

std::map<std::string, CXCursor> variables_reached(CXCursor function) {
  std::map<std::string, CXCursor> variables;
  std::set<std::string> followed;
  for (std::vector<CXCursor> pending{function}; !pending.empty();) {
    const CXCursor cursor = pending.back();
    pending.pop_back();
    std::ranges::copy(clang::children(cursor), std::back_inserter(pending));
    if (cursor.kind != CXCursor_DeclRefExpr && cursor.kind != CXCursor_CallExpr) continue;
    const CXCursor target = clang_getCursorReferenced(cursor);
    if (target.kind == CXCursor_VarDecl && is_mutable_global(target))
      variables.emplace(take(clang_getCursorSpelling(target)), target);
    if (target.kind == CXCursor_ParmDecl) continue;
    const CXCursor definition = clang_getCursorDefinition(target);
    if (clang_Cursor_isNull(definition) == 0 &&
        followed.insert(take(clang_getCursorUSR(definition))).second)
      pending.push_back(definition);
  }
  return variables;
}

nlohmann::json variables_of(const clang::TranslationUnit& unit) {
  std::map<std::string, std::set<std::string>> names;
  for (const CXCursor cursor : clang::children(unit.root())) {
    if (cursor.kind != CXCursor_FunctionDecl || clang_isCursorDefinition(cursor) == 0) continue;
    for (const auto& [name, variable] : variables_reached(cursor)) {
      names[take(clang_getCursorSpelling(cursor))].insert(name);
      names[""].insert(name);
    }
  }
  return names;
}

bool has_pointers(const Type& type) {
  return type.kind == Type::Kind::pointer || std::ranges::any_of(type.element, has_pointers) ||
         std::ranges::any_of(type.fields, has_pointers, &Field::type);
}

nlohmann::json uses_of(const clang::TranslationUnit& unit) {
  clang::PointerFlow flow(unit);
  const bool is_partial = !unit.errors().empty();
  std::map<std::string, MemoryUse> uses{{"", {{{flow.has_float_casts()}}, {}, is_partial}}};
  std::set<std::string> names;
  for (const CXCursor cursor : clang::children(unit.root())) {
    if (cursor.kind != CXCursor_FunctionDecl || clang_isCursorDefinition(cursor) == 0) continue;
    MemoryUse use{.is_partial = is_partial};
    for (int i = 0; i < clang_Cursor_getNumArguments(cursor); ++i) {
      const CXCursor parameter = clang_Cursor_getArgument(cursor, i);
      use.parameters.push_back({flow.may_hold_float_bits(parameter),
                                is_partial ? 0 : flow.float_size(parameter),
                                flow.holds_addresses(parameter), flow.is_only_read(parameter)});
    }
    for (const auto& [name, variable] : variables_reached(cursor)) {
      const CXType type = clang_getCursorType(variable);
      use.variables.push_back({name, clang::has_floats(type) ||
                                         has_pointers(clang::describe(type)) ||
                                         flow.may_hold_float_bits(variable)});
      if (names.insert(name).second) uses[""].variables.push_back(use.variables.back());
    }
    if (is_kernel(cursor)) uses[take(clang_getCursorSpelling(cursor))] = std::move(use);
  }
  return uses;
}

}  // namespace
}  // namespace gputap::binary

int main() {
  // A few lines of macros can expand without end.
  const rlimit memory{rlim_t{4} << 30, rlim_t{4} << 30};
  setrlimit(RLIMIT_DATA, &memory);
  try {
    const auto request = nlohmann::json::parse(gputap::File(STDIN_FILENO).read_to_end());
    const auto answer = request.contains("folders")     ? gputap::binary::includes_of
                        : request.contains("variables") ? gputap::binary::variables_of
                        : request.contains("uses")      ? gputap::binary::uses_of
                                                        : gputap::binary::kernels_of;
    std::puts(gputap::to_text(answer(gputap::binary::parse(request))).c_str());
    return 0;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 2;
  }
}
