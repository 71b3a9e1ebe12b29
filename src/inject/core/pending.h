#pragma once

#include "inject/core/containers.h"

namespace gputap::inject {

// Commands whose device times have not been read yet, oldest first.
//
// The driver is never called under the lock: it may be running a callback that enqueues.
template <typename Command>
class PendingList {
 public:
  // Returns how many have ever been added, or zero if memory ran out.
  size_t add(const Command& command) {
    const Lock lock(mutex_);
    return commands_.append(command) ? ++added_ : 0;
  }

  // Offers commands to `finish` in order, and drops those for which it returns true. It stops
  // after `max_refusals` have been refused. If that is above one, refused commands go to the back,
  // so that one that is stuck does not hide the rest.
  template <typename Finish>
  void collect(size_t max_refusals, Finish finish) {
    const bool in_order = max_refusals == 1;
    for (size_t left = size(); left > 0 && max_refusals > 0;) {
      std::array<Command, 32> batch;
      const size_t count = take(batch.data(), std::min(left, batch.size()));
      if (count == 0) return;
      size_t done = 0;
      for (; done < count && max_refusals > 0; ++done) {
        if (finish(batch[done])) continue;
        --max_refusals;
        if (in_order) break;
        add(batch[done]);
      }
      if (done < count) put_back(&batch[done], count - done);
      left -= count;
    }
  }

  // For the watcher. If the oldest command is the same as at the last call, this offers commands to
  // `look` in order, which may change them, until it has returned false `max_refusals` times. They
  // stay in the list, and none is collected meanwhile.
  template <typename Look>
  void look_if_stalled(size_t max_refusals, Look look) {
    pthread_mutex_lock(&mutex_);
    const Word oldest = first_ < commands_.size() ? commands_.begin()[first_].command : 0;
    const bool is_stalled = oldest == oldest_at_last_look_;
    oldest_at_last_look_ = oldest;
    is_looked_at_.store(1);
    for (size_t i = first_; is_stalled && i < commands_.size() && max_refusals > 0; ++i) {
      Command command = commands_.begin()[i];
      pthread_mutex_unlock(&mutex_);
      if (!look(command)) --max_refusals;
      pthread_mutex_lock(&mutex_);
      commands_.begin()[i] = command;
    }
    is_looked_at_.store(0);
    pthread_mutex_unlock(&mutex_);
    if (is_stalled && oldest != 0) wire::wake(is_looked_at_);
  }

  template <typename Predicate>
  bool any(Predicate predicate) {
    const Lock lock(mutex_);
    return std::any_of(commands_.begin() + first_, commands_.end(), predicate);
  }

  size_t size() {
    const Lock lock(mutex_);
    return commands_.size() - first_;
  }

 private:
  size_t take(Command* out, size_t most) {
    const Lock lock(mutex_);
    if (is_looked_at_.load(std::memory_order_relaxed) != 0) [[unlikely]] {
      // Not for ever: the watcher may be waiting for a lock of the driver's that this thread holds.
      constexpr long patience_ms = 100;
      pthread_mutex_unlock(&mutex_);
      wire::sleep_while(is_looked_at_, 1, patience_ms);
      pthread_mutex_lock(&mutex_);
      if (is_looked_at_.load() != 0) return 0;
    }
    if (first_ >= commands_.size() / 2) {
      commands_.erase_front(first_);
      first_ = 0;
    }
    const size_t count = std::min(most, commands_.size() - first_);
    std::copy_n(commands_.begin() + first_, count, out);
    first_ += count;
    return count;
  }

  void put_back(const Command* commands, size_t count) {
    const Lock lock(mutex_);
    if (first_ < count) {
      commands_.append(commands, count);  // Another thread has been collecting too.
      return;
    }
    first_ -= count;
    std::copy_n(commands, count, commands_.begin() + first_);
  }

  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
  Array<Command> commands_;
  size_t first_ = 0;
  size_t added_ = 0;
  Word oldest_at_last_look_ = 0;
  std::atomic<uint32_t> is_looked_at_{0};
};

}  // namespace gputap::inject
