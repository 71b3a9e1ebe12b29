#include "inject/core/watcher.h"

#include <csignal>

#include "inject/core/process.h"

namespace gputap::inject {

bool start_own_thread(pthread_t& thread, void* (*run)(void*), void* argument) {
  sigset_t all;
  sigfillset(&all);
  sigset_t before;
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const bool started = pthread_create(&thread, nullptr, run, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return started;
}

void Watcher::start() {
  if (was_started_.load() || process.pool == nullptr || was_started_.exchange(true)) return;
  const KeepErrno keep_errno;
  has_thread_.store(start_own_thread(thread_, run, this));
}

void Watcher::stop() {
  if (!has_thread_.exchange(false)) return;
  is_stopping_.store(1);
  wire::wake(is_stopping_);
  // A driver that has hung must not keep the program from ending.
  timespec limit{};
  clock_gettime(CLOCK_REALTIME, &limit);
  ++limit.tv_sec;
  pthread_timedjoin_np(thread_, nullptr, &limit);
}

void* Watcher::run(void* self) {
  constexpr long period_ms = 100;
  auto& watcher = *static_cast<Watcher*>(self);
  pthread_setname_np(pthread_self(), "gputap-watch");
  while (true) {
    wire::sleep_while(watcher.is_stopping_, 0, period_ms);
    if (watcher.is_stopping_.load() != 0) return nullptr;
    watcher.look_();
  }
}

}  // namespace gputap::inject
