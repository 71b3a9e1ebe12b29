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
  int64_t references = 1;  // The program's.
  int64_t children = 0;    // These keep its memory allocated.
};

// A process's objects, found by handle or, for memory, by any address inside.
class Objects {
 public:
  // Memory that is known by its address has this kind of id, as OpenCL's buffers do.
  static constexpr std::string_view memory_prefix = "buf";

  uint32_t kind(std::string_view prefix);
  const std::string& prefix(const Object& object) const { return kinds_[object.kind].prefix; }

  void create(Word handle, Object object, bool by_address);
  // Gives an id to a handle that has none.
  void mention(Word handle, uint32_t kind);
  void change_references(Word handle, int change, bool by_address);

  const Object* by_handle(Word handle) const;
  // Memory that has been freed is still known by its first address, until that is reused.
  const Object* by_address(Word address, uint64_t& offset) const;

  uint64_t live_bytes() const { return live_bytes_; }
  uint64_t peak_bytes() const { return peak_bytes_; }
  void for_each_unreleased(const std::function<void(const Object&)>& visit) const;

 private:
  struct Kind {
    std::string prefix;
    uint64_t count = 0;
  };

  Object& object_for(Word handle);
  void update(Object& object, int references, int children);

  std::vector<Kind> kinds_;
  // Apart from their table, whose empty slots would otherwise be as large as they are.
  std::deque<Object> handle_objects_;
  trace::WordMap<Object*> handles_;
  std::map<Word, Object> memory_;
  trace::WordMap<Object*> memory_starts_;  // Quicker than `memory_`, for a first address.
  uint64_t live_bytes_ = 0;
  uint64_t peak_bytes_ = 0;
};

}  // namespace gputap::model
