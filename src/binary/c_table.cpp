#include "binary/c_table.h"

#include <fmt/core.h>

#include <bit>
#include <cctype>
#include <map>
#include <set>

namespace gputap::binary {
namespace {

constexpr std::string_view preamble = R"(/* Kernel tables, written by gputap kernels --format c. */

#include <stddef.h>
#include <stdint.h>

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Woverlength-strings"

#ifdef __cplusplus
#define GPUTAP_ASSERT(test) static_assert(test, #test)
extern "C" {
#else
#define GPUTAP_ASSERT(test) __extension__ _Static_assert(test, #test)
#endif

struct param_info_s {
  const char *name;
  const char *type;
};

struct kernel_lookup_s {
  void *address; /* What the program passes to launch the kernel; NULL where unknown. */
  const char *name;
  int nb_params;
  const struct param_info_s *params;
};

int cuda_get_nb_kernels(void);
/* An entry with a NULL name follows the last kernel. */
struct kernel_lookup_s *cuda_get_lookup_table(void);
const char *cuda_get_kernel_symbol(int index);
/* Moves the table's addresses to where this process has the binary. Returns 0, or -1 if the binary
   is not loaded. */
int cuda_init_helper(void);
)";

constexpr std::string_view functions = R"(
#include <stdio.h>
#include <string.h>

int cuda_get_nb_kernels(void) { return (int)(sizeof gputap_table / sizeof gputap_table[0]) - 1; }

struct kernel_lookup_s *cuda_get_lookup_table(void) { return gputap_table; }

const char *cuda_get_kernel_symbol(int index) {
  return index >= 0 && index < cuda_get_nb_kernels() ? gputap_symbols[index] : NULL;
}

int cuda_init_helper(void) {
  char line[4400];
  unsigned long start = 0, offset = 0;
  int found = 0, i;
  FILE *maps = fopen("/proc/self/maps", "r");
  if (maps == NULL) return -1;
  while (!found && fgets(line, sizeof line, maps) != NULL) {
    const char *name = strrchr(line, '/');
    found = name != NULL && strcmp(name, gputap_file) == 0 &&
            sscanf(line, "%lx-%*x %*s %lx", &start, &offset) == 2 && offset == 0;
  }
  fclose(maps);
  if (!found) return -1;
  for (i = 0; i < cuda_get_nb_kernels(); ++i) {
    const uintptr_t address = (uintptr_t)gputap_table[i].address;
    if (address != 0) gputap_table[i].address = (void *)(address - gputap_base + start);
  }
  gputap_base = start;
  return 0;
}

#ifdef __cplusplus
}
#endif
#pragma GCC diagnostic pop
)";

std::string literal(std::string_view text) {
  std::string result = "\"";
  for (const unsigned char letter : text) {
    // A question mark could start a trigraph.
    if (letter < ' ' || letter > '~' || letter == '"' || letter == '\\' || letter == '?') {
      result += fmt::format("\\{:03o}", letter);
    } else {
      result += static_cast<char>(letter);
    }
  }
  return result + '"';
}

// Makes any text into an identifier that no other in the scope has.
class Scope {
 public:
  std::string identifier(std::string_view text) {
    // Words that a C++, OpenCL or Python parameter may be called, and a C or C++ member may not.
    static const std::set<std::string_view> reserved{
        "NULL",     "asm",      "auto",   "bool",     "case",    "char",   "const",    "default",
        "delete",   "do",       "double", "enum",     "errno",   "extern", "float",    "inline",
        "int",      "linux",    "long",   "new",      "private", "public", "register", "restrict",
        "short",    "signed",   "sizeof", "static",   "stderr",  "stdin",  "stdout",   "struct",
        "switch",   "template", "this",   "typedef",  "typeof",  "union",  "unix",     "unsigned",
        "operator", "void",     "goto",   "volatile", "EOF"};
    std::string name;
    for (const unsigned char letter : text) {
      if (letter != ']') name += std::isalnum(letter) != 0 ? static_cast<char>(letter) : '_';
    }
    if (name.empty() || std::isalpha(name[0]) == 0) name.insert(0, "m");
    if (reserved.contains(name)) name += '_';
    std::string unique = name;
    while (!used_.insert(unique).second) unique = fmt::format("{}_{}", name, ++repeats_[name] + 1);
    return unique;
  }

 private:
  std::set<std::string> used_;
  std::map<std::string, int> repeats_;
};

// Empty unless C has a plain type for it.
std::string scalar(const Type& type) {
  using enum Type::Kind;
  if (!std::has_single_bit(type.size) || type.size > 8) return "";
  switch (type.kind) {
    case enumeration:
    case signed_integer: return fmt::format("int{}_t", type.size * 8);
    case floating:
      if (type.size >= 4) return type.size == 4 ? "float" : "double";
      [[fallthrough]];
    case bfloat16:
    case boolean:
    case unsigned_integer: return fmt::format("uint{}_t", type.size * 8);
    default: return "";
  }
}

std::string members(const std::vector<Field>& fields, uint64_t size, int depth);

std::string declaration(const Type& type, const std::string& name, int depth) {
  if (const std::string plain = scalar(type); !plain.empty()) return plain + " " + name;
  if (type.kind == Type::Kind::pointer && type.size == 8) {
    const std::string target = type.element.empty() ? "" : scalar(type.element[0]);
    return fmt::format("{}{} *{}", type.name.starts_with("const ") ? "const " : "",
                       target.empty() ? "void" : target, name);
  }
  if (type.kind == Type::Kind::array && !type.element.empty() && type.element[0].size != 0 &&
      type.size % type.element[0].size == 0) {
    const uint64_t count = type.size / type.element[0].size;
    return declaration(type.element[0], fmt::format("{}[{}]", name, count), depth);
  }
  if (type.fields.empty()) return fmt::format("unsigned char {}[{}]", name, type.size);
  return fmt::format("struct __attribute__((packed)) {{\n{}{:{}}}} {}",
                     members(type.fields, type.size, depth + 1), "", 2 * depth, name);
}

// Padding is spelled out, since a device's rules of alignment are not C's. Of fields that overlap,
// as a union's do, the first is kept.
std::string members(const std::vector<Field>& fields, uint64_t size, int depth) {
  Scope scope;
  std::vector<std::string> names;
  names.reserve(fields.size());
  for (const Field& field : fields) names.push_back(scope.identifier(field.name));
  std::string text;
  uint64_t end = 0;
  const auto pad_to = [&](uint64_t offset) {
    if (offset <= end) return;
    text += fmt::format("{:{}}unsigned char {}[{}];\n", "", 2 * depth, scope.identifier("padding"),
                        offset - end);
  };
  for (size_t i = 0; i < fields.size(); ++i) {
    const auto& [name, offset, type] = fields[i];
    if (offset < end || type.size == 0 || offset + type.size > size) continue;
    pad_to(offset);
    text += fmt::format("{:{}}{};\n", "", 2 * depth, declaration(type, names[i], depth));
    end = offset + type.size;
  }
  pad_to(size);
  return text;
}

void write_kernel(std::FILE* out, const Kernel& kernel, const std::string& name) {
  std::vector<Field> fields;
  std::string assertions, infos;
  uint64_t end = 0;
  Scope scope;
  for (const Parameter& parameter : kernel.parameters) {
    fields.push_back({name_label(parameter, fields.size()), parameter.offset, parameter.type});
    const std::string member = scope.identifier(fields.back().name);
    infos += fmt::format("    {{{}, {}}},\n", literal(fields.back().name),
                         literal(type_label(parameter.type)));
    if (parameter.size == 0 || parameter.offset < end) continue;
    assertions += fmt::format("GPUTAP_ASSERT(offsetof(struct {}_args, {}) == {});\n", name, member,
                              parameter.offset);
    end = parameter.offset + parameter.size;
  }
  // C has no empty struct.
  fmt::print(out, "\nstruct __attribute__((packed)) {}_args {{\n{}}};\n{}", name,
             members(fields, std::max<uint64_t>(end, 1), 1), assertions);
  if (end != 0) fmt::print(out, "GPUTAP_ASSERT(sizeof(struct {}_args) == {});\n", name, end);
  if (!infos.empty()) {
    fmt::print(out, "static const struct param_info_s {}_params[] = {{\n{}}};\n", name, infos);
  }
}

}  // namespace

void write_c_table(std::FILE* out, const KernelList& listing, std::string_view file_name) {
  fmt::print(out, "{}", preamble);
  Scope scope;
  std::string table, symbols;
  for (const auto& [kernel, builds, addresses] : listing.kernels) {
    const std::string name = scope.identifier(kernel.name);
    write_kernel(out, kernel, name);
    for (const uint64_t address : addresses.empty() ? std::vector<uint64_t>{0} : addresses) {
      table += fmt::format("    {{(void *){:#x}, {}, {}, {}}},\n", address, literal(kernel.name),
                           kernel.parameters.size(),
                           kernel.parameters.empty() ? "NULL" : name + "_params");
      symbols += fmt::format("    {},\n", literal(kernel.symbol));
    }
  }
  fmt::print(
      out,
      "\nstatic struct kernel_lookup_s gputap_table[] = {{\n{}    {{NULL, NULL, 0, NULL}},\n}};\n"
      "\nstatic const char *const gputap_symbols[] = {{\n{}    NULL,\n}};\n"
      "\nstatic const char gputap_file[] = {};\nstatic uintptr_t gputap_base = {:#x};\n{}",
      table, symbols, literal(fmt::format("/{}\n", file_name)), listing.image_base, functions);
}

}  // namespace gputap::binary
