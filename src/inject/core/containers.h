// The few containers that the injected code needs, as it cannot bring in the C++ library.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <new>

#include "inject/core/writer.h"

namespace gputap::inject {

// Null if memory has run out. It is given back with free.
template <typename Value, typename... Arguments>
Value* make(Arguments... arguments) {
  void* memory = std::malloc(sizeof(Value));
  return memory != nullptr ? new (memory) Value{arguments...} : nullptr;
}

// State by handle. Look-ups take no lock, so entries are never removed: when a driver reuses a
// handle, the owner resets its entry.
template <typename Value>
class HandleMap {
 public:
  Value* find(const void* handle) const {
    const Table* table = table_.load();
    Node* node = table != nullptr ? table->search(handle).node : nullptr;
    return node != nullptr ? &node->value : nullptr;
  }

  // Null only if memory has run out.
  Value* find_or_add(const void* handle) {
    if (Value* value = find(handle)) return value;
    const Lock lock(mutex_);
    if (Value* value = find(handle)) return value;
    Node* node = make_room() ? make<Node>(handle, newest_.load()) : nullptr;
    if (node == nullptr) return nullptr;
    table_.load()->add(node);
    newest_.store(node);
    ++count_;
    return &node->value;
  }

  template <typename Visit>
  void for_each(Visit visit) const {
    for (Node* node = newest_.load(); node != nullptr; node = node->older) visit(node->value);
  }

 private:
  struct Node {
    const void* handle;
    Node* older;
    Value value;
  };

  struct Table {
    struct Found {
      size_t slot;
      Node* node;
    };
    // Ends at the handle's node, or at an empty slot.
    Found search(const void* handle) const {
      for (size_t slot = word(handle) * 0x9e3779b97f4a7c15 >> 32;; ++slot) {
        Node* node = slots[slot &= size - 1].load();
        if (node == nullptr || node->handle == handle) return {slot, node};
      }
    }
    void add(Node* node) {
      slots[search(node->handle).slot].store(node, std::memory_order_release);
    }

    size_t size;
    std::atomic<Node*>* slots;
    Table* outgrown;  // Never freed, as a look-up may still be in it.
  };

  bool make_room() {
    Table* old = table_.load();
    if (old != nullptr && 2 * count_ < old->size) return true;
    const size_t size = old != nullptr ? 4 * old->size : 64;
    auto* slots = static_cast<std::atomic<Node*>*>(std::calloc(size, sizeof *old->slots));
    Table* table = slots != nullptr ? make<Table>(size, slots, old) : nullptr;
    if (table == nullptr) {
      std::free(slots);
      return false;
    }
    for (Node* node = newest_.load(); node != nullptr; node = node->older) table->add(node);
    table_.store(table);
    return true;
  }

  std::atomic<Table*> table_{nullptr};
  std::atomic<Node*> newest_{nullptr};
  size_t count_ = 0;
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
};

// A growing array of plain values, with no destructor so that it can serve calls made during exit.
// If memory runs out, it stays as it is and says so.
template <typename Value>
class Array {
 public:
  Value* begin() const { return data_; }
  Value* end() const { return data_ + size_; }
  size_t size() const { return size_; }
  Value& operator[](size_t index) const { return data_[index]; }
  BlobSource blob() const { return own_bytes(data_, size_ * sizeof(Value)); }

  bool resize(size_t size) {
    if (size > capacity_) {
      const size_t capacity = std::max(size, 2 * capacity_);
      void* grown = std::realloc(static_cast<void*>(data_), capacity * sizeof(Value));
      if (grown == nullptr) return false;
      data_ = static_cast<Value*>(grown);
      capacity_ = capacity;
    }
    size_ = size;
    return true;
  }

  bool append(const Value* values, size_t count) {
    if (!resize(size_ + count)) return false;
    std::copy_n(values, count, end() - count);
    return true;
  }
  bool append(const Value& value) { return append(&value, 1); }

  void erase_front(size_t count) {
    std::copy(begin() + count, end(), begin());
    size_ -= count;
  }

  void release() {
    std::free(static_cast<void*>(data_));
    *this = {};
  }

 private:
  Value* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

template <typename Value>
class LocalArray : public Array<Value> {
 public:
  LocalArray() = default;
  LocalArray(const LocalArray&) = delete;
  ~LocalArray() { this->release(); }
};

}  // namespace gputap::inject
