// The labels that a training step keeps using. They fit in a few pages, where the memo's entries
// would each cost a cache miss.
#pragma once

#include <utility>

#include "inject/core/process.h"

namespace gputap::inject::torch {

// A label is its own key, with flags in its low bits. It takes no lock, and may forget.
class RecentLabels {
 public:
  static constexpr Word flags = 3;

  // Zero if it is not there.
  Word find(Word key) const {
    Word found = 0;
    for (const std::atomic<Word>& way : sets_[set_of(key)]) {
      const Word label = way.load(std::memory_order_acquire);
      found = (label ^ key) <= flags ? label : found;  // A branch here would be a guess.
    }
    return found;
  }

  Word keep(Word label) {
    Word newer = label;
    for (std::atomic<Word>& way : sets_[set_of(label)]) {
      const Word older = way.load(std::memory_order_acquire);
      way.store(std::exchange(newer, older), std::memory_order_release);
    }
    return label;
  }

 private:
  static constexpr size_t set_count = 1024;
  static size_t set_of(Word key) { return key / (flags + 1) % set_count; }

  alignas(64) std::array<std::array<std::atomic<Word>, 4>, set_count> sets_;
};

}  // namespace gputap::inject::torch
