#include "inject/values/queue_lock.h"

#include <utility>

#include "inject/core/containers.h"

namespace gputap::inject {
namespace {

constexpr Word max_wait_ns = 10'000'000'000;

constinit HandleMap<std::atomic<uint32_t>> holders;  // A thread's id, or zero.

}  // namespace

void QueueLock::take(const void* queue) {
  give_back();
  const KeepErrno keep_errno;
  held_ = holders.find_or_add(queue);
  const uint32_t self = gettid();
  const Word deadline = wire::clock_ns() + max_wait_ns;
  for (uint32_t holder = 0; held_ != nullptr && !held_->compare_exchange_strong(holder, self);) {
    if (holder == self || wire::clock_ns() > deadline) continue;
    wire::sleep_while(*held_, std::exchange(holder, 0), 100);
  }
}

void QueueLock::give_back() {
  std::atomic<uint32_t>* holder = std::exchange(held_, nullptr);
  if (holder == nullptr) return;
  const KeepErrno keep_errno;
  uint32_t self = gettid();
  if (holder->compare_exchange_strong(self, 0)) syscall(SYS_futex, holder, FUTEX_WAKE, 1);
}

}  // namespace gputap::inject
