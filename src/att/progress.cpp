#include "att/progress.h"

#include <unistd.h>

#include <cstdio>
#include <utility>

#include "support/error.h"
#include "support/text.h"

namespace gputap::att {
namespace {

constexpr std::chrono::milliseconds interval(200);

}  // namespace

Progress::Progress(uint64_t total_bytes)
    : total_bytes_(total_bytes),
      due_(std::chrono::steady_clock::now() + interval),
      is_terminal_(isatty(STDERR_FILENO) != 0) {}

void Progress::update(uint64_t done_bytes) {
  if (!is_terminal_ || std::chrono::steady_clock::now() < due_) return;
  due_ = std::chrono::steady_clock::now() + interval;
  is_shown_ = true;
  fmt::print(stderr, "\rdecoding: {}% of {}", 100 * done_bytes / (total_bytes_ + 1),
             size_text(total_bytes_));
}

void Progress::notify(std::string_view message) {
  erase();
  gputap::notify(printable(message));
}

void Progress::erase() {
  if (std::exchange(is_shown_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace gputap::att
