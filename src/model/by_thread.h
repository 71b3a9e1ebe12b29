#pragma once

#include <array>
#include <cstdint>
#include <map>

namespace gputap::model {

// Something for each thread, in order of id. Threads that take turns are found without a search.
template <typename Value>
class ByThread {
 public:
  ByThread() = default;
  ByThread(const ByThread&) = delete;

  Value& operator[](uint32_t thread) {
    auto*& entry = recent_[thread % recent_.size()];
    if (entry == nullptr || entry->first != thread) [[unlikely]]
      entry = find(thread);
    return entry->second;
  }

  template <typename Predicate>
  void erase_if(Predicate predicate) {
    std::erase_if(all_, [&](const Entry& entry) { return predicate(entry.second); });
    recent_ = {};
  }

  bool empty() const { return all_.empty(); }
  auto begin() { return all_.begin(); }
  auto end() { return all_.end(); }

 private:
  using Entry = std::pair<const uint32_t, Value>;

  [[gnu::noinline]] Entry* find(uint32_t thread) { return &*all_.try_emplace(thread).first; }

  std::map<uint32_t, Value> all_;
  std::array<Entry*, 256> recent_{};
};

}  // namespace gputap::model
