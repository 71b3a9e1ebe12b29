// State of the traced process, and its link to the recorder.
#pragma once

#include <pthread.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "wire/pool.h"

#define GPUTAP_EXPORT extern "C" __attribute__((visibility("default")))

namespace gputap::inject {

using wire::Word;

// All of this reads as zero after a fork, even a raw one, so a child starts a trace of its own.
struct alignas(4096) Process {
  wire::Pool* pool;
  wire::ContentRing* ring;      // Only where contents are to be stored.
  std::atomic<uint32_t> epoch;  // Nonzero once attached, and unlike that of any ancestor.
  bool uses_tsc;
  bool inspects;
  bool records_tensors;
  bool is_gated;
  bool has_own_recorder;
  pid_t pid;
  pthread_mutex_t attach_lock;
  pthread_mutex_t question_lock;
  pthread_mutex_t ring_lock;
  // Here since frameworks fork workers while other threads allocate.
  pthread_mutex_t pool_blocks_lock;
  void* pool_blocks;
  uint32_t questions;
  std::atomic<uint32_t> streams;
  std::atomic<uint32_t> mapped_blocks;
  std::array<std::atomic<Word>, 2> stored_findings;
  alignas(64) std::atomic<Word> launches;
  // What this trace already holds.
  alignas(64) std::array<std::atomic<Word>, 32768> frames;
  std::array<std::atomic<Word>, 16384> recorded;
};
extern constinit Process process;

// Gets the pool on first use. Null if this process is not being recorded.
wire::Pool* attach();

// Makes the blocks that the recorder has added to the pool accessible. If it cannot, recording
// stops.
bool map_new_blocks(wire::Pool& pool);

// False once the recorder has gone or has given up, which is final.
bool recorder_is_working(wire::Pool& pool);

// Notes how this process image is about to end. Safe in a signal handler and after vfork.
void mark_ending(wire::Ending ending, int exit_status = 0);

// Reserves `count` launch numbers and returns the first.
Word number_launches(Word count = 1);

// Writes one line to standard error. Only for failures that the trace cannot carry.
void complain(const char* what, const char* detail);

// Registers `action` once, for this process and not for its forks. Called after a driver has
// started, it runs before the driver's own handlers, and so while the driver still works.
template <void (*action)()>
void run_at_exit() {
  static constinit pid_t owner = 0;  // NOLINT(bugprone-dynamic-static-initializers)
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    owner = getpid();
    std::atexit([] {
      if (getpid() == owner) action();
    });
  });
}

class KeepErrno {
 public:
  KeepErrno() = default;
  KeepErrno(const KeepErrno&) = delete;
  ~KeepErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

class Lock {
 public:
  explicit Lock(pthread_mutex_t& mutex) : mutex_(mutex) { pthread_mutex_lock(&mutex_); }
  Lock(const Lock&) = delete;
  ~Lock() { pthread_mutex_unlock(&mutex_); }

 private:
  pthread_mutex_t& mutex_;
};

}  // namespace gputap::inject
