// What has been worked out about the interpreter's objects, in memory of a fixed size.
#pragma once

#include <bit>

#include "inject/core/process.h"
#include "wire/python.h"

namespace gputap::inject::python {

constexpr Word mix(Word key, Word value) {
  return std::rotl((key ^ value) * 0x9e3779b97f4a7c15, 29);
}

// Each kind of key starts from its own seed.
enum class Key : Word {
  frames = 1,
  stack,
  code_object,
  code,
  pair,
  path,
  joined,
  label,
  operands,
  effect
};

// A forked child has a trace of its own, so none of its parent's keys hold.
inline Word seed(Key kind) {
  return mix(0, Word{process.epoch.load(std::memory_order_relaxed)} << 8 | static_cast<Word>(kind));
}

// Values other than zero, by key. It takes no lock, and may forget.
class Memo {
 public:
  Word find(Word key) const {
    for (const Entry& entry : sets_[key % sets_.size()]) {
      // Two writers may have stored a half each, which then do not match.
      const Word value = entry.value.load(std::memory_order_acquire);
      if ((entry.check.load(std::memory_order_relaxed) ^ value) == key) return value;
    }
    return 0;
  }

  Word keep(Word key, Word value) {
    Set& set = sets_[key % sets_.size()];
    Entry* entry = std::ranges::find_if(set, [key](const Entry& each) {
      return each.value.load() == 0 || (each.check.load() ^ each.value.load()) == key;
    });
    if (entry == set.end()) entry = &set[turn_.fetch_add(1) % set.size()];
    entry->check.store(key ^ value, std::memory_order_relaxed);
    entry->value.store(value, std::memory_order_release);
    return value;
  }

 private:
  struct Entry {
    std::atomic<Word> check;
    std::atomic<Word> value;
  };
  using Set = std::array<Entry, 4>;

  alignas(64) std::array<Set, 32768> sets_;
  std::atomic<uint32_t> turn_;
};
inline constinit Memo memo{};

// Addresses are reused at once. This counts the objects that have died at each, so that a key never
// outlives its object. Addresses that share a counter only cost some work again.
class Deaths {
 public:
  Word at(Word object) const {
    return counts_[wire::death_counter(object)].load(std::memory_order_relaxed);
  }
  void count(Word object) {
    counts_[wire::death_counter(object)].fetch_add(1, std::memory_order_relaxed);
  }

  // Stands for the object that lives at this address, and a detail of it.
  Word identity(Word object, uint32_t detail = 0) const {
    return object + (at(object) << 32 | detail) * 0xd6e8feb86659fd93;
  }

 private:
  std::array<std::atomic<uint32_t>, wire::death_counters> counts_;
};

}  // namespace gputap::inject::python
