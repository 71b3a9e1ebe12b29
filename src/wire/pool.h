// The pool: shared memory through which one traced process hands records to the recorder.
//
// A thread's records form a stream of bytes. The thread takes a free block, appends records,
// publishing each through `used`, and seals the block when it is full. The recorder frees a sealed
// block only once its bytes are in the trace file, so a committed record is always in one of them.
#pragma once

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <x86intrin.h>

#include <array>
#include <atomic>
#include <climits>
#include <ctime>

#include "wire/samples.h"
#include "wire/values.h"

namespace gputap::wire {

inline constexpr uint64_t pool_magic = 0x316c6f6f70706174;  // "tappool1"
inline constexpr size_t block_bytes = 16384;
// Each live thread holds a block, so this bounds the threads of one process.
inline constexpr size_t max_blocks = 8192;
// Waking the recorder costs a system call, so it waits for this many blocks.
inline constexpr uint32_t blocks_per_wake = 16;

struct alignas(64) Block {
  std::atomic<uint32_t> used;  // Words committed. Until it is above zero the rest is stale.
  uint32_t stream;
  uint32_t thread;
  uint32_t ends_stream;
  uint64_t position;  // Words of this stream in earlier blocks.
  alignas(64) std::array<Word, (block_bytes - 64) / sizeof(Word)> words;
};
static_assert(sizeof(Block) == block_bytes);

enum class Ending : uint32_t { none, exit, exec };

// Bits of `Pool::requests`.
inline constexpr uint32_t drain_sealed = 1;
inline constexpr uint32_t drain_all = 2;
inline constexpr uint32_t starving = 4;

using BlockBitmap = std::array<std::atomic<uint64_t>, max_blocks / 64>;

// For the rare things that only the recorder can work out. One question is open at a time.
struct Mailbox {
  std::atomic<uint32_t> ticket;  // Of the question that `bytes` answers.
  uint32_t size;
  std::array<char, 13312> bytes;
};

struct Pool {
  uint64_t magic;
  uint32_t uses_tsc;              // Otherwise ticks are nanoseconds of the monotonic clock.
  std::atomic<uint32_t> stopped;  // Set when the trace takes no more; threads then only count.
  std::atomic<Ending> ending;
  std::atomic<uint32_t> requests;  // The recorder sleeps on this.
  std::atomic<uint32_t> passes;    // Counts drains. Threads that find no block sleep on this.
  std::atomic<uint32_t> seal_count;
  std::atomic<uint32_t> block_count;
  std::atomic<uint32_t> exit_status;
  alignas(64) std::atomic<uint64_t> lost_calls;
  alignas(64) pthread_mutex_t recorder_alive;  // Robust, and held for the recorder's life.
  alignas(64) BlockBitmap free;
  BlockBitmap sealed;
  InspectionSettings inspection;
  Mailbox mailbox;
  SampledPython python;

  // The header takes the room of one block; the file holds as many more as have been needed.
  Block* blocks() { return reinterpret_cast<Block*>(this) + 1; }
  const Block* blocks() const { return reinterpret_cast<const Block*>(this) + 1; }
};
static_assert(sizeof(Pool) <= block_bytes);
// Under a tight limit on file size there is one page, which must do for counting losses.
static_assert(offsetof(Pool, mailbox) <= 4096);

constexpr size_t pool_bytes(size_t blocks) { return (blocks + 1) * block_bytes; }

inline uint64_t clock_ns(clockid_t clock = CLOCK_MONOTONIC) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * uint64_t{1'000'000'000} + time.tv_nsec;
}

inline uint64_t read_ticks(bool uses_tsc) { return uses_tsc ? __rdtsc() : clock_ns(); }

inline void sleep_while(std::atomic<uint32_t>& word, uint32_t value, long milliseconds) {
  const timespec limit{milliseconds / 1000, milliseconds % 1000 * 1'000'000};
  syscall(SYS_futex, &word, FUTEX_WAIT, value, &limit);
}

inline void wake(std::atomic<uint32_t>& word) { syscall(SYS_futex, &word, FUTEX_WAKE, INT_MAX); }

inline void request(Pool& pool, uint32_t bits) {
  if (pool.requests.fetch_or(bits) == 0) wake(pool.requests);
}

}  // namespace gputap::wire
