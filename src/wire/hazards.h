// What `check --for` sees of a launch, besides NaNs.
#pragma once

#include "wire/values.h"

namespace gputap::wire {

// New memory is filled with two words in turn. They are NaNs in every format of float, and the
// first is a signaling one, which any arithmetic changes. The low bits tell allocations apart.
inline constexpr std::array<uint32_t, 2> poison_words{0xffa5ff80, 0xfff5ff80};
inline constexpr uint32_t poison_tag_mask = 0x7f;

// Which word of the poison this is, or -1.
constexpr int poison_equal_to(uint32_t bits) {
  const uint32_t untagged = bits & ~poison_tag_mask;
  return untagged == poison_words[0] ? 0 : untagged == poison_words[1] ? 1 : -1;
}

// What a launch wrote that seems to come from poison.
struct Taint {
  // In rising order of strength.
  enum class Sign : uint32_t {
    none,
    padding,    // Poison itself, in only a part of a vector or a struct.
    bare_nan,   // One with all its bits set, as NVIDIA's GPUs make of any NaN.
    lookalike,  // Integers close to the poison, or a narrow NaN that may have its payload.
    payload,
    // Not ranked with those: words with the payload, in memory that is not known to hold floats.
    stray,
  };
  Sign sign;
  uint32_t tag;  // Zero if it is not known.
  Word count;
  Word first;
};

// Positions in a WatchedArray count from the start of `region.memory`, and may be negative.
using ByteRun = NanRun;

// The buffer, sub-buffer, pool block or allocation that an argument leads to.
struct WatchedArray {
  enum Flag : uint32_t {
    is_const = 1,
    is_compared = 2,  // Its runs are all the bytes that the launch changed.
    is_block = 4,
    has_open_end = 8,  // Nothing that lies after it could be watched.
  };
  Region region;
  Word pointer;
  uint32_t flags;
  uint32_t tag;  // Of its poison, or zero if it got none.
  Word run_count;
  // From the first to the last byte that changed, on each side of it.
  ByteRun below;
  ByteRun above;
  Taint taint;
};

// The host's side of a transfer that may still use it after its call has returned.
struct LentMemory {
  Word command;
  Word address;
  Word size;
  Word is_written;
  Word digest;  // Of what an upload's source held at its call.
};

}  // namespace gputap::wire
