#include "model/python_code.h"

#include <algorithm>

#include "support/text.h"

namespace gputap::model {
namespace {

using Origin = PythonFile::Origin;

constexpr std::array package_folders{
    "*/site-packages/*",      "*/dist-packages/*",        "*.egg/*",
    "*/lib/python3.[0-9]*/*", "*/lib64/python3.[0-9]*/*", "*/lib/python3[0-9]*.zip/*"};
// Libraries make these from strings, and the user's code calls them directly.
constexpr std::array generated_names{
    "<frozen *",        "<* invoker for *",     "<generated code*",
    "<generated: '*",   "<generated function>", "<eval_with_key>*",
    "<decorator-gen-*", "<attrs generated *",   "<__array_function__*"};
constexpr std::array typed_names{"<stdin*",   "<python-input-*", "<ipython-input-*",
                                 "<console>", "<timed *",        "<magic-timeit>"};

// torch.compile names a file by a digest in base 32, in a folder named by its start.
bool is_compiler_output(std::string_view path) {
  constexpr size_t digest_size = 52;
  constexpr size_t tail_size = std::string_view("/xx/.py").size() + digest_size;
  if (path.size() < tail_size || !path.ends_with(".py")) return false;
  const std::string_view tail = path.substr(path.size() - tail_size);
  return tail[0] == '/' && tail.substr(3, 2) == "/c" && tail.substr(1, 2) == tail.substr(5, 2) &&
         tail.find('/', 4) == std::string_view::npos;
}

Origin origin_of(const std::string& path) {
  if (any_matches(package_folders, path) || any_matches(generated_names, path) ||
      is_compiler_output(path))
    return Origin::installed;
  if (path.starts_with('<')) return any_matches(typed_names, path) ? Origin::own : Origin::unnamed;
  return path.substr(0, path.rfind('/') + 1).ends_with("/bin/") ? Origin::script : Origin::own;
}

// Whether `prefix`, such as "/usr/" or a virtual environment, holds packages that are in use.
bool holds_packages(std::string_view prefix, PythonFunctions stack) {
  return std::ranges::any_of(stack, [&](const PythonFunction& function) {
    const std::string_view path = function.file->path;
    return function.file->origin == Origin::installed && path.starts_with(prefix) &&
           path.substr(prefix.size()).starts_with("lib");
  });
}

// Code from a string that is certainly a library's, whatever the program's own code is called.
bool is_made_by_library(size_t at, PythonFunctions stack) {
  const std::string_view callee_file = at > 0 ? std::string_view(stack[at - 1].file->path) : "";
  // multiprocessing starts its workers with `python -c`.
  if (at + 1 == stack.size())
    return callee_file.ends_with("/multiprocessing/spawn.py") ||
           callee_file.ends_with("/multiprocessing/forkserver.py");
  // A dataclass's constructor.
  if (stack[at].name == "__init__" && at > 0 && stack[at - 1].name == "__post_init__") return true;
  return stack[at].name == "<module>" && stack[at].file == stack.back().file &&
         stack[at + 1].file->origin == Origin::installed;
}

bool is_installed(size_t at, PythonFunctions stack) {
  const auto& [path, origin] = *stack[at].file;
  if (origin == Origin::script)
    return holds_packages(path.substr(0, path.rfind("bin/", path.rfind('/'))), stack);
  return origin == Origin::unnamed ? is_made_by_library(at, stack) : origin == Origin::installed;
}

// Code from a string that a library calls is probably the library's, unless the user called it too.
bool is_doubtful(size_t at, PythonFunctions stack) {
  if (stack[at].file->origin != Origin::unnamed) return false;
  for (size_t outer = at; outer < stack.size(); ++outer) {
    if (stack[outer].file->path != stack[at].file->path || is_installed(outer, stack)) continue;
    if (outer + 1 == stack.size() || stack[outer + 1].file->origin == Origin::own) return false;
  }
  return true;
}

}  // namespace

PythonLines::PythonLines(uint64_t minor, uint32_t first_line, std::string_view table) {
  minor >= 11 ? read_locations(first_line, table) : read_pairs(minor == 9, first_line, table);
}

// A pair is a number of bytes and a change of line. In 3.9 the change comes after those bytes.
void PythonLines::read_pairs(bool starts_ranges, uint32_t line, std::string_view table) {
  constexpr int8_t no_line = -128;
  uint64_t end = 0;
  for (; table.size() >= 2; table.remove_prefix(2)) {
    end += static_cast<uint8_t>(table[0]);
    const auto change = static_cast<int8_t>(table[1]);
    if (starts_ranges) {
      ranges_.push_back({end, line});
      line += change;
    } else {
      ranges_.push_back({end, change == no_line ? 0 : line += change});
    }
  }
  if (starts_ranges) ranges_.push_back({UINT64_MAX, line});
}

// An entry's first byte alone has its top bit set, then 4 bits of form and 3 of length.
void PythonLines::read_locations(uint32_t line, std::string_view table) {
  enum Form { same_line = 10, two_lines_on = 12, no_columns, long_form, no_location };
  uint64_t end = 0;
  for (size_t at = 0; at < table.size(); ++at) {
    const auto head = static_cast<uint8_t>(table[at]);
    if (head < 128) continue;
    const int form = head >> 3 & 15;
    if (form == no_columns || form == long_form) {
      // Six bits a byte, the lowest first, and the sign in the lowest of all.
      uint32_t number = 0;
      for (int shift = 0; shift < 32 && at + 1 < table.size(); shift += 6) {
        number |= static_cast<uint32_t>(table[++at] & 63) << shift;
        if ((table[at] & 64) == 0) break;
      }
      line += (number & 1) != 0 ? -(number >> 1) : number >> 1;
    } else if (form >= same_line && form <= two_lines_on) {
      line += form - same_line;
    }
    end += 2 * (uint64_t{head & 7U} + 1);
    const uint32_t shown = form == no_location ? 0 : line;
    if (!ranges_.empty() && ranges_.back().line == shown) ranges_.pop_back();
    ranges_.push_back({end, shown});
  }
}

uint32_t PythonLines::at(uint64_t offset) const {
  const auto found = std::ranges::upper_bound(ranges_, offset, {}, &Range::end);
  // A frame that has not begun is at offset -1.
  return found != ranges_.end() && offset <= INT32_MAX ? found->line : 0;
}

PythonFile::PythonFile(std::string path) : path(std::move(path)), origin(origin_of(this->path)) {}

bool is_interpreter(const std::string& path) {
  return any_matches({"python", "python[0-9]*", "libpython[0-9]*"},
                     path.substr(path.rfind('/') + 1));
}

bool is_installed_library(const std::string& path, PythonFunctions stack) {
  const size_t folder = path.find("/lib/");
  return any_matches(package_folders, path) ||
         any_matches({"/usr/lib*", "/usr/local/lib*", "/lib/*", "/lib64/*", "*/libffi.so*"},
                     path) ||
         (folder != std::string::npos && holds_packages(path.substr(0, folder + 1), stack));
}

size_t own_python_frame(PythonFunctions stack) {
  size_t doubtful = stack.size();
  for (size_t at = 0; at < stack.size(); ++at) {
    if (is_installed(at, stack)) continue;
    if (!is_doubtful(at, stack)) return at;
    doubtful = std::min(doubtful, at);
  }
  return doubtful != stack.size() ? doubtful : 0;
}

}  // namespace gputap::model
