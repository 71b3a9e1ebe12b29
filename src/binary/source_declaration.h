#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/declaration.h"

namespace gputap::binary {

// Reads kernels' parameter lists from C++ source files, as text: no compiler has seen them.
class SourceFiles {
 public:
  // The parameters declared at `location`, if they agree with what is known of the kernel.
  // Throws Error, with the next step, if the file is gone or has changed since `build_time`,
  // which is in seconds and may be 0 for unknown.
  std::optional<std::vector<Parameter>> parameters(const Kernel& kernel,
                                                   const SourceLocation& location,
                                                   uint64_t build_time);

 private:
  struct Source {
    std::string text;
    std::vector<size_t> line_starts;
    uint64_t time = 0;
  };
  const Source& open(const std::string& path);

  std::map<std::string, Source> sources_;
};

// The time of a file's last change, in seconds; 0 if it is missing.
uint64_t change_time(const std::string& path);

}  // namespace gputap::binary
