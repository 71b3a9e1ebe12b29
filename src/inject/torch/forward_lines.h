// The line that made each node of the autograd graph, for the backward pass to look up.
#pragma once

#include "inject/core/process.h"

namespace gputap::inject::torch {

// A node goes by its thread and its number there. Only the newest are kept, so memory stays flat.
class ForwardLines {
 public:
  void keep(Word thread, Word number, Word site) {
    Entry& entry = entries_[slot(thread, number)];
    std::atomic_ref(entry.check).store(key(thread, number) ^ site, std::memory_order_relaxed);
    std::atomic_ref(entry.site).store(site, std::memory_order_relaxed);
  }

  // Zero if it is not known.
  Word find(Word thread, Word number) {
    Entry& entry = entries_[slot(thread, number)];
    const Word site = std::atomic_ref(entry.site).load(std::memory_order_relaxed);
    return (std::atomic_ref(entry.check).load(std::memory_order_relaxed) ^ site) ==
                   key(thread, number)
               ? site
               : 0;
  }

  static constexpr size_t capacity = 1 << 18;

 private:
  // Clang gives up on constructing this many atomics at compile time.
  struct Entry {
    Word check;
    Word site;
  };

  // A forked child's trace lacks its parent's sites.
  static Word key(Word thread, Word number) {
    return Word{process.epoch.load(std::memory_order_relaxed)} << 56 ^ thread << 40 ^ number;
  }
  static size_t slot(Word thread, Word number) { return (thread * 162'013 + number) % capacity; }

  std::array<Entry, capacity> entries_;
};

}  // namespace gputap::inject::torch
