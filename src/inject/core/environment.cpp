#include "inject/core/environment.h"

#include <alloca.h>
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <string_view>

#include "wire/session.h"

namespace gputap::inject {
namespace {

constexpr const char* preload_prefix = "LD_PRELOAD=";
constexpr const char* asan_prefix = "ASAN_OPTIONS=";

// Programs that set their title overwrite the original strings, hence the copies.
struct Saved {
  std::array<char, 32768> text;
  std::array<const char*, 24> entries;
  size_t count;
  const char* library;
};
constinit Saved saved{};

std::span<char* const> entries_of(char* const* environment) {
  size_t count = 0;
  while (environment != nullptr && environment[count] != nullptr) ++count;
  return {environment, count};
}

bool is_ours(std::string_view entry) {
  return entry.starts_with(wire::variable_prefix) ||
         (entry.ends_with(saved.library) && !entry.starts_with(preload_prefix));
}

void save() {
  Dl_info self{};
  dladdr(&saved, &self);
  saved.library = self.dli_fname;
  size_t used = 0;
  for (const std::string_view entry : entries_of(environ)) {
    if (!is_ours(entry) || saved.count == saved.entries.size()) continue;
    if (used + entry.size() >= saved.text.size()) continue;
    saved.entries[saved.count++] = &saved.text[used];
    used = std::ranges::copy(entry, &saved.text[used]).out - saved.text.data() + 1;
  }
}

std::span<const char* const> saved_entries() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, save);
  return {saved.entries.data(), saved.count};
}

__attribute__((constructor)) void save_before_main() { saved_entries(); }

// `name` ends at its terminator or at an equals sign.
template <typename Entries>
const char* find_entry(const Entries& entries, const char* name) {
  const size_t length = std::strcspn(name, "=");
  for (const char* entry : entries) {
    if (std::strncmp(entry, name, length) == 0 && entry[length] == '=') return entry;
  }
  return nullptr;
}

const char* value_after(const char* prefix, char* const* environment) {
  const char* entry = find_entry(entries_of(environment), prefix);
  return entry != nullptr ? entry + std::strlen(prefix) : "";
}

// Writes "NAME=FIRST:SECOND", with no colon if either is empty. Returns the place after it.
char* write_entry(char* out, const char* prefix, const char* first, const char* second) {
  out = stpcpy(stpcpy(out, prefix), first);
  return stpcpy(stpcpy(out, *first != '\0' && *second != '\0' ? ":" : ""), second) + 1;
}

const char* our_preloads() {
  const char* list = launch_variable(wire::preload_variable);
  return list != nullptr ? list : saved.library;
}

size_t pointer_count(char* const* environment) {
  return entries_of(environment).size() + saved_entries().size() + 3;
}

}  // namespace

const char* launch_entry(const char* name) { return find_entry(saved_entries(), name); }

const char* launch_variable(const char* name) {
  const char* entry = launch_entry(name);
  return entry != nullptr ? entry + std::strlen(name) + 1 : nullptr;
}

size_t traced_environment_bytes(char* const* environment) {
  const size_t pointers = pointer_count(environment);
  return pointers * sizeof(char*) + std::strlen(preload_prefix) + std::strlen(our_preloads()) +
         std::strlen(value_after(preload_prefix, environment)) + std::strlen(asan_prefix) +
         std::strlen(wire::asan_option) + std::strlen(value_after(asan_prefix, environment)) + 4;
}

char* const* traced_environment(char* const* environment, void* memory) {
  const char* session = launch_entry(wire::session_variable);
  const char* childs_session = find_entry(entries_of(environment), wire::session_variable);
  const bool run_by_another_gputap =
      session != nullptr && childs_session != nullptr && std::strcmp(session, childs_session) != 0;
  if (session == nullptr || run_by_another_gputap) return environment;

  auto* const result = static_cast<const char**>(memory);
  const char** out = result;
  // Ours goes first: a preloaded implementation, such as Oclgrind, would not call on to it.
  const char* const list = value_after(preload_prefix, environment);
  char* const preload = reinterpret_cast<char*>(result + pointer_count(environment));
  char* const asan =
      write_entry(preload, preload_prefix,
                  std::string_view(list).starts_with(our_preloads()) ? "" : our_preloads(), list);
  const char* options = value_after(asan_prefix, environment);
  write_entry(asan, asan_prefix, options,
              std::strstr(options, wire::asan_option) != nullptr ? "" : wire::asan_option);
  for (const char* entry : entries_of(environment)) {
    const std::string_view text = entry;
    *out++ = text.starts_with(preload_prefix) ? preload
             : text.starts_with(asan_prefix)  ? asan
                                              : entry;
  }
  for (const char* entry : {preload, asan}) {
    if (std::find(result, out, entry) == out) *out++ = entry;
  }
  for (const char* entry : saved_entries()) {
    if (find_entry(entries_of(environment), entry) == nullptr) *out++ = entry;
  }
  *out = nullptr;
  return const_cast<char* const*>(result);
}

bool append_missing_exports(Array<char>& script) {
  bool whole = true;
  const auto put = [&](std::string_view text) {
    whole = whole && script.append(text.data(), text.size());
  };
  void* memory = alloca(traced_environment_bytes(environ));
  for (const std::string_view entry : entries_of(traced_environment(environ, memory))) {
    if (std::ranges::count(entries_of(environ), entry) != 0) continue;
    put("export '");
    for (const char& c : entry) put(c == '\'' ? "'\\''" : std::string_view(&c, 1));
    put("'; ");
  }
  return whole;
}

}  // namespace gputap::inject
