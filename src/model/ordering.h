// What orders a process's device work, with no vendor in it. Each call that enqueues makes one
// command, whose edges name all that it waits for directly: queue order, events, barriers and
// default queues. Playback::follow_order turns this on.
#pragma once

#include <map>

#include "model/by_thread.h"
#include "model/order_rule.h"

namespace gputap::model {

// Queues are numbered from 1, and so are the commands on each.
struct CommandId {
  uint32_t queue = 0;
  uint64_t index = 0;

  // A user event counts as a command on this queue, which is out of order. The host completes it.
  static constexpr uint32_t user_events = 0;

  explicit operator bool() const { return index != 0; }
  auto operator<=>(const CommandId&) const = default;
};

struct Dependency {
  CommandId command;
  bool with_earlier = false;  // And all before it on its queue. Always so if that is in order.
  Word event = 0;             // The handle through which it waits, if any.
};

// What one call does to the order. Calls come in order of return, so of two that overlap on two
// threads, the later is taken to have seen the earlier.
struct Order {
  CommandId command;  // What it enqueued, be it only a marker or a wait; or the user event it made.
  std::vector<Dependency> after;  // The command starts only once these are complete.
  Word signals = 0;               // The event that now stands for the command.
  CommandId completes;            // The user event that the call sets.
  // These are complete once the call has returned. A blocking transfer has its own command here.
  std::vector<Dependency> host_waits;
  // It also orders work in a way that is not followed, as by a semaphore, a value in memory, a
  // callback, or an event that the trace does not explain.
  bool is_partial = false;
};

class Ordering {
 public:
  struct Queue {
    Word handle = 0;  // Zero for a device's default queue.
    QueueTraits traits{};
    bool is_per_thread = false;
    Word device = 0;  // Its number, where the API has default queues.
    uint64_t count = 0;
    uint64_t last_barrier = 0;
    Word capture = 0;               // The queue that began the capture that it is in.
    uint64_t count_at_default = 0;  // When the default queue last waited for it.
  };

  void follow(const OrderRule& rule, const Call& call);
  // Of the latest call. It is empty for one that failed, or that a graph captured.
  const Order& order() const { return order_; }
  // A queue whose handle is reused goes on under its old number.
  const Queue& queue(uint32_t number) const { return queues_[number]; }
  size_t queue_count() const { return queues_.size(); }

 private:
  struct Event {
    CommandId command;
    Word capture = 0;
  };
  struct Thread {
    Word device = 0;
    std::vector<Word> pushed;
  };

  uint32_t add_queue(const Queue& queue);
  uint32_t default_queue(Word device);
  uint32_t queue_for(const OrderRule& rule, const Call& call);
  void add_tail(uint32_t number, std::vector<Dependency>& list) const;
  void add_joined(uint32_t number, std::vector<Dependency>& list, bool is_command);
  Word add_events(const OrderRule& rule, const Call& call, std::vector<Dependency>& list);
  void enqueue(const OrderRule& rule, const Call& call);
  void follow_device(const OrderRule& rule, const Call& call);

  Order order_;
  std::vector<Queue> queues_{Queue{.traits = {.is_in_order = false}}};
  trace::WordMap<uint32_t> by_handle_;
  trace::WordMap<uint32_t> default_queues_;                          // By device.
  std::map<std::pair<uint32_t, Word>, uint32_t> per_thread_queues_;  // By thread and device.
  trace::WordMap<Event> events_;
  trace::WordMap<Word> context_devices_;
  ByThread<Thread> threads_;
};

}  // namespace gputap::model
