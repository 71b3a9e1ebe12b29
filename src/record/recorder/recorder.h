#pragma once

#include <condition_variable>
#include <list>
#include <thread>

#include "record/recorder/recording.h"
#include "trace/in_use.h"

namespace gputap::record {

// What the recorder has seen so far.
struct Outcome {
  uint64_t processes = 0;
  uint64_t running = 0;
  uint64_t calls = 0;                // Of the processes that have ended.
  uint64_t operators = 0;            // Likewise.
  std::array<char, 1024> failure{};  // The first.
};

// Records the processes that connect, each on a thread of its own.
class Recorder {
 public:
  explicit Recorder(Session session)
      : session_(std::move(session)), capture_room_(session_.inspection.capture_limit) {}

  void serve(File connection);
  // Waits until each process that has ended has its trace complete.
  Outcome settle();
  bool is_idle();

 private:
  struct Client {
    Recording* recording = nullptr;
    uint64_t round = 0;  // The last round of `settle` in which its process was still running.
  };

  void record(File connection, Client& client);

  Session session_;
  File hold_ = trace::hold(session_.trace);
  std::atomic<int64_t> capture_room_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Client> clients_;
  uint64_t round_ = 0;
  Outcome outcome_;
};

}  // namespace gputap::record
