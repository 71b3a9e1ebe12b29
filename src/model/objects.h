#pragma once

#include <deque>
#include <map>

#include "model/call.h"

namespace gputap::model {

// Something that an API handed out, with a short id such as buf#3 that is never reused.
struct Object {
  uint32_t kind = 0;
  uint64_t id = 0;
  const apigen::Function* creator = nullptr;  // Null for what programs do not own, like devices.
  Word site = 0;
  uint64_t bytes = 0;
  Word parent = 0;
  int64_t references = 1;     // The program's.
  int64_t children = 0;       // These keep its memory allocated.
  uint64_t devices = 0;       // A bit for each Device::slot on which its bytes count.
  Object* backing = nullptr;  // Of a mapping: the physical memory, which counts in its place.
  bool follows_use = false;   // It is on no known device until some use it.
};

// A process's objects, found by handle or, for memory, by any address inside.
class Objects {
 public:
  // Memory that is known by its address has this kind of id, as buffers do.
  static constexpr std::string_view memory_prefix = "buf";

  enum class Change { allocated, freed, withdrawn };
  // Told of each change in the bytes that a device holds, with its Device::slot.
  std::function<void(const Object&, size_t, Change)> on_bytes;

  uint32_t kind(std::string_view prefix);
  const std::string& prefix(uint32_t kind) const { return kinds_[kind].prefix; }
  const std::string& prefix(const Object& object) const { return prefix(object.kind); }

  void create(Word handle, Object object, bool by_address);
  // Gives an id to a handle that has none.
  void mention(Word handle, uint32_t kind);
  void change_references(Word handle, int change, bool by_address);
  // The memory that starts above `address`, and less than `size` bytes from it.
  void release_above(Word address, uint64_t size);

  const Object* by_handle(Word handle) const;
  // Memory that has been freed is still known by its first address, until that is reused.
  const Object* by_address(Word address, uint64_t& offset) const;

  // By Device::slot.
  size_t device_count() const { return memory_use_.size(); }
  uint64_t live_bytes(size_t slot) const { return memory_use_[slot].live_bytes; }
  uint64_t peak_bytes(size_t slot) const {
    return std::max(memory_use_[slot].peak_bytes, live_bytes(slot));
  }
  // It counts up whenever those change.
  uint64_t memory_version() const { return memory_version_; }
  bool any_follows_use() const { return any_follows_use_; }
  // Does nothing unless the word is the handle or address of memory that follows its use.
  void use_on(Word handle_or_address, const Device& device);
  static uint64_t bit_of(const Device& device) { return uint64_t{1} << std::min(device.slot, 63U); }

  void for_each_unreleased(const std::function<void(const Object&)>& visit) const;

 private:
  struct MemoryUse {
    uint64_t live_bytes = 0;
    uint64_t peak_bytes = 0;  // Up to the last release.
  };
  struct Kind {
    std::string prefix;
    uint64_t count = 0;
  };

  Object& object_for(Word handle);
  void update(Object& object, int references, int children);
  void count_bytes(const Object& object, uint64_t devices, int64_t sign);

  std::vector<Kind> kinds_;
  // Apart from their table, whose empty slots would otherwise be as large as they are.
  std::deque<Object> handle_objects_;
  trace::WordMap<Object*> handles_;
  std::map<Word, Object> memory_;
  trace::WordMap<Object*> memory_starts_;  // Quicker than `memory_`, for a first address.
  std::vector<MemoryUse> memory_use_;
  uint64_t memory_version_ = 0;
  bool any_follows_use_ = false;
};

}  // namespace gputap::model
