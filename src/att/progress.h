#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

namespace gputap::att {

// A line on standard error that counts up, shown on a terminal once the work has taken a while.
class Progress {
 public:
  explicit Progress(uint64_t total_bytes);
  Progress(const Progress&) = delete;
  ~Progress() { erase(); }

  void update(uint64_t done_bytes);
  // Gives a message on a line of its own.
  void notify(std::string_view message);

 private:
  void erase();

  uint64_t total_bytes_;
  std::chrono::steady_clock::time_point due_;
  bool is_terminal_;
  bool is_shown_ = false;
};

}  // namespace gputap::att
