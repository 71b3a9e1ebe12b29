#include "inject/values/queue_lock.h"

#include <utility>

#include "inject/core/containers.h"

namespace gputap::inject {
namespace {

constexpr time_t max_wait_seconds = 10;

struct QueueMutex {
  // Locking it twice fails at once, as a driver may run a callback that launches on the holder's
  // thread.
  pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
};

constinit HandleMap<QueueMutex> queues;

}  // namespace

void QueueLock::take(const void* queue) {
  const KeepErrno keep_errno;
  QueueMutex* known = queues.find_or_add(queue);
  pthread_mutex_t* mutex = known != nullptr ? &known->mutex : nullptr;
  timespec deadline{};
  clock_gettime(CLOCK_MONOTONIC, &deadline);
  deadline.tv_sec += max_wait_seconds;
  if (mutex != nullptr && pthread_mutex_clocklock(mutex, CLOCK_MONOTONIC, &deadline) == 0)
    held_ = mutex;
}

void QueueLock::give_back() {
  if (held_ != nullptr) pthread_mutex_unlock(std::exchange(held_, nullptr));
}

}  // namespace gputap::inject
