#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>

namespace gputap::inject {

// A thread of our own. It takes no signals, which belong to the program's threads.
bool start_own_thread(pthread_t& thread, void* (*run)(void*), void* argument);

// Device times are read at the program's calls, and a program that hangs makes none. This asks the
// driver in its place, ten times a second.
class Watcher {
 public:
  constexpr explicit Watcher(void (*look)()) : look_(look) {}

  // Only the first call does anything.
  void start();
  // It must come before the driver shuts down.
  void stop();

 private:
  static void* run(void* self);

  void (*look_)();
  pthread_t thread_{};
  std::atomic<bool> was_started_{false};
  std::atomic<bool> has_thread_{false};
  std::atomic<uint32_t> is_stopping_{0};
};

}  // namespace gputap::inject
