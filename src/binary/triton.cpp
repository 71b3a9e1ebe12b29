#include "binary/triton.h"

#include <pwd.h>
#include <unistd.h>

#include <cstdlib>

#include "binary/declaration.h"
#include "binary/tokens.h"
#include "binary/type_name.h"
#include "support/error.h"
#include "support/file.h"

namespace gputap::binary {
namespace {

namespace fs = std::filesystem;

constexpr size_t max_file_stem = 150;  // Triton cuts a kernel's name there.

// The IR's integers have no sign; Triton passes Python's as signed.
Type type_of(std::string_view name, bool is_target = false) {
  static const std::map<std::string_view, std::string_view> scalars{
      {"i1", "bool"},
      {"i8", "int8_t"},
      {"i16", "short"},
      {"i32", "int"},
      {"i64", "long"},
      {"f16", "half"},
      {"bf16", "__bf16"},
      {"f32", "float"},
      {"f64", "double"},
      {"f8E4M3FN", "float8_e4m3fn"},
      {"f8E5M2", "float8_e5m2"},
      {"f8E4M3FNUZ", "float8_e4m3fnuz"},
      {"f8E5M2FNUZ", "float8_e5m2fnuz"},
      {"f8E8M0FNU", "float8_e8m0fnu"}};
  if (constexpr std::string_view prefix = "!tt.ptr<"; name.starts_with(prefix) && !is_target) {
    name.remove_prefix(prefix.size());
    return pointer_to(type_of(name.substr(0, name.find_first_of(",>")), true));
  }
  if (name.starts_with("!tt.tensordesc<")) return {.name = "CUtensorMap"};
  const auto found = scalars.find(name);
  return found != scalars.end() ? type_from_name(found->second) : Type{.name = std::string(name)};
}

// Such as: %x_ptr: !tt.ptr<f32> {tt.divisibility = 16 : i32} loc("x_ptr"(#loc))
Parameter parameter_of(std::string_view text) {
  const std::vector<std::string_view> words = split_outside_brackets(text, " ");
  if (words.size() < 2) return {};
  Parameter parameter{.type = type_of(words[1])};
  // Older versions have only a path here, which a colon follows.
  Tokens location(words.back());
  if (location.accept("loc") && location.accept("(")) {
    const std::string_view quoted = location.next();
    if (quoted.size() > 2 && quoted[0] == '"' && location.next() != ":") {
      parameter.name = quoted.substr(1, quoted.size() - 2);
    }
  }
  return parameter;
}

void add_cache_folders(const CacheSettings& settings, std::set<fs::path>& folders) {
  const auto variable = [&](const char* name, const fs::path& fallback) {
    const auto given = settings.find(name);
    const char* value = given != settings.end() ? given->second.c_str() : std::getenv(name);
    return value != nullptr && *value != '\0' ? value : fallback;
  };
  const passwd* user = getpwuid(getuid());
  const std::string login = variable("USER", user != nullptr ? user->pw_name : "");
  const fs::path usual = variable("TRITON_HOME", variable("HOME", "/")) / ".triton/cache";
  // torch.compile points Triton at a folder of its own, some time after the program has begun.
  folders.insert({usual, variable("TRITON_CACHE_DIR", usual),
                  variable("TORCHINDUCTOR_CACHE_DIR",
                           variable("TMPDIR", "/tmp") / ("torchinductor_" + login)) /
                      "triton"});
}

// A driver may hand the code back with padding.
bool compiled_to(fs::path path, std::string_view code) {
  for (const char* extension : {".cubin", ".hsaco", ".ptx"}) {
    std::error_code failed;
    const uintmax_t size = fs::file_size(path.replace_extension(extension), failed);
    if (failed || size == 0 || size > code.size()) continue;
    if (code.starts_with(MappedFile(path).bytes())) return true;
  }
  return false;
}

}  // namespace

std::optional<std::vector<Parameter>> triton_parameters(std::string_view ir, const Kernel& kernel) {
  const std::string opening = "tt.func public @" + kernel.symbol + "(";
  const size_t start = ir.find(opening);
  if (start == ir.npos) return std::nullopt;
  ir.remove_prefix(start + opening.size() - 1);
  const std::string_view list = split_outside_brackets(ir.substr(0, ir.find('\n')), " ").front();
  std::vector<Parameter> parameters;
  for (const std::string_view text : split_outside_brackets(list.substr(1, list.size() - 2), ",")) {
    parameters.push_back(parameter_of(text));
  }
  for (const char* name : {"global_scratch", "profile_scratch"}) {
    if (parameters.size() >= kernel.parameters.size()) break;
    parameters.push_back({name, type_from_name("void*")});
  }
  return fits(parameters, kernel) ? std::optional(parameters) : std::nullopt;
}

// An entry that has no IR yet may still be being written, so it is looked at again.
void TritonCache::list_new_entries(const fs::path& folder, int depth) {
  std::error_code failed;
  for (fs::directory_iterator entry(folder, failed); !failed && entry != fs::end(entry);
       entry.increment(failed)) {
    const fs::path& path = entry->path();
    if (depth > 0 && path.extension() == ".ttir") {
      ir_files_.emplace(path.stem(), path);
      listed_entries_.insert(folder);
    } else if (std::error_code gone;
               depth < 2 && !listed_entries_.contains(path.native()) && entry->is_directory(gone)) {
      list_new_entries(path, depth + 1);
    }
  }
}

std::optional<std::vector<Parameter>> TritonCache::parameters(const Kernel& kernel,
                                                              std::string_view code,
                                                              const fs::path& file,
                                                              const CacheSettings& settings) {
  const auto from = [&](const fs::path& ir) -> std::optional<std::vector<Parameter>> {
    try {
      if (compiled_to(ir, code)) return triton_parameters(MappedFile(ir).bytes(), kernel);
      return std::nullopt;
    } catch (const Error&) {
      return std::nullopt;  // Triton may be writing or clearing the entry.
    }
  };
  if (auto found = file.empty() ? std::nullopt : from(fs::path(file).replace_extension(".ttir"))) {
    return found;
  }
  const auto from_listed = [&]() -> std::optional<std::vector<Parameter>> {
    // Triton 2 adds a suffix to the symbol, and not to the files' names.
    for (const size_t length : {max_file_stem, kernel.symbol.rfind('_')}) {
      for (auto [entry, end] = ir_files_.equal_range(kernel.symbol.substr(0, length)); entry != end;
           ++entry) {
        if (auto found = from(entry->second)) return found;
      }
    }
    return std::nullopt;
  };
  if (auto found = from_listed()) return found;
  // It may have been compiled since the last look.
  std::set<fs::path> folders;
  add_cache_folders(settings, folders);
  add_cache_folders({}, folders);
  const size_t known = ir_files_.size();
  for (const fs::path& folder : folders) list_new_entries(folder, 0);
  return ir_files_.size() != known ? from_listed() : std::nullopt;
}

}  // namespace gputap::binary
