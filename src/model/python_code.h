// Python functions as a trace holds them, and which of a stack's frames is the user's.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace gputap::model {

// The line of each instruction of a code object.
class PythonLines {
 public:
  PythonLines() = default;
  // `table` is co_lnotab in 3.9, and co_linetable from 3.10.
  PythonLines(uint64_t minor, uint32_t first_line, std::string_view table);

  // Zero where the interpreter runs code of its own making.
  uint32_t at(uint64_t offset) const;

 private:
  struct Range {
    uint64_t end;  // In bytes. It starts where the one before ends.
    uint32_t line;
  };

  void read_pairs(bool starts_ranges, uint32_t line, std::string_view table);
  void read_locations(uint32_t line, std::string_view table);

  std::vector<Range> ranges_;
};

// A file of Python code, by who wrote it as far as its name tells.
struct PythonFile {
  enum class Origin {
    own,
    installed,
    script,   // In a bin folder, where installers put those that start their programs.
    unnamed,  // Compiled from a string, by the user or by a library.
  };

  explicit PythonFile(std::string path);

  std::string path;
  Origin origin;
};

struct PythonFunction {
  const PythonFile* file;
  std::string_view name;
};
// Those of a stack, innermost first.
using PythonFunctions = std::span<const PythonFunction>;

// Whether an executable or library is Python itself, whose native frames say nothing to the user.
bool is_interpreter(const std::string& path);

// Whether a shared library came with the system, with Python or with a package. `stack` is one of
// the same process.
bool is_installed_library(const std::string& path, PythonFunctions stack);

// The place of the innermost frame in the user's own code, or else 0.
size_t own_python_frame(PythonFunctions stack);

}  // namespace gputap::model
