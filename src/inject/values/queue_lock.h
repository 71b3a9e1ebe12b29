#pragma once

#include <atomic>
#include <cstdint>

namespace gputap::inject {

// Another thread's launch on a queue must not come between a launch and the reads of its data.
class QueueLock {
 public:
  // After a timeout it takes the lock over: the holder may be waiting for the callback that this
  // thread is in, or may have left its launch by longjmp.
  void take(const void* queue);
  void give_back();

 private:
  std::atomic<uint32_t>* held_ = nullptr;
};

}  // namespace gputap::inject
