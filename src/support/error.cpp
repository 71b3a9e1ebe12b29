#include "support/error.h"

#include <cstdio>
#include <system_error>

#include "support/text.h"

namespace gputap {

SystemError::SystemError(std::string_view action, const std::filesystem::path& path, int code)
    : Error("cannot {} {}: {}", action, path.string(), std::generic_category().message(code)),
      code_(code) {}

void notify(std::string_view message) {
  std::fputs(fmt::format("gputap: {}\n", printable(message)).c_str(), stderr);
}

}  // namespace gputap
