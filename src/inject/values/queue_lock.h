#pragma once

#include <pthread.h>

namespace gputap::inject {

// Another thread's launch on a queue must not come between a launch and the reads of its data.
class QueueLock {
 public:
  // The wait is bounded, as the holder may be waiting for the callback that this thread is in.
  void take(const void* queue);
  void give_back();

 private:
  pthread_mutex_t* held_ = nullptr;
};

}  // namespace gputap::inject
