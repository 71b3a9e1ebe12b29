#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <filesystem>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace gputap {

// A failure to show to the user. Its text names the file, the cause and the next step.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// A failed system call, which keeps its errno.
class SystemError : public Error {
 public:
  SystemError(std::string_view action, const std::filesystem::path& path, int code = errno);
  int code() const { return code_; }
  bool is_lack_of_space() const { return code_ == ENOSPC || code_ == EDQUOT || code_ == EFBIG; }

 private:
  int code_;
};

// Writes "gputap: MESSAGE" to standard error, as one line with control characters escaped.
void notify(std::string_view message);

}  // namespace gputap
