// Bytes for a record. A program may pass a wild pointer that its driver would reject, so the
// functions that take the program's pointers check each page first.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "wire/record.h"

namespace gputap::inject {

struct BlobSource {
  const void* data = nullptr;
  wire::Word length = wire::blob_absent;  // With the flags of wire/record.h.

  size_t size() const { return length & (wire::blob_cut - 1); }
};

// For memory that is known to be readable.
inline BlobSource own_bytes(const void* data, size_t size) { return {data, size}; }
inline BlobSource own_text(const char* text) {
  return text != nullptr ? BlobSource{text, std::strlen(text)} : BlobSource{};
}

// The most that is kept of one argument.
inline constexpr size_t argument_limit = 65536;

inline constexpr unsigned page_shift = 12;
extern constinit std::array<std::atomic<uintptr_t>, 4096> readable_pages;

inline std::atomic<uintptr_t>& page_slot(uintptr_t address) {
  return readable_pages[(address >> page_shift) % readable_pages.size()];
}

// Whether the page has been readable, which is not to say that it still is. Pages are remembered by
// their last byte, which is never zero.
inline bool known_readable(const void* data, size_t size) {
  constexpr uintptr_t within_page = (uintptr_t{1} << page_shift) - 1;
  const auto address = reinterpret_cast<uintptr_t>(data);
  const uintptr_t last = page_slot(address).load(std::memory_order_relaxed);
  return last == (address | within_page) && size <= last - address + 1;
}

// Both become zero if the program closes a page of a live frame.
extern constinit std::atomic<uintptr_t> main_stack_top;
extern constinit std::atomic<uintptr_t> thread_stack_reach;

// Most arguments lie in a caller's frame, which cannot go away.
inline bool is_on_live_stack(const void* data, size_t size) {
  // A frame further than this from the top may be a coroutine's.
  constexpr uintptr_t main_reach = 64 << 20;
  uintptr_t frame = 0;
  asm("mov %%rsp, %0" : "=r"(frame));
  uintptr_t top = main_stack_top.load(std::memory_order_relaxed);
  if (top - frame >= main_reach) {
    top = reinterpret_cast<uintptr_t>(__builtin_thread_pointer());  // It tops a thread's stack.
    if (top - frame >= thread_stack_reach.load(std::memory_order_relaxed)) return false;
  }
  const auto address = reinterpret_cast<uintptr_t>(data);
  return address - frame < top - frame && size <= std::min(top - address, argument_limit);
}

// Has these pages checked again before they are next read.
void forget_readable(const void* pages, size_t size);

// How many of the first `size` bytes can be read.
size_t readable_length(const void* data, size_t size);

BlobSource checked_bytes_slow(const void* data, size_t size);

inline BlobSource checked_bytes(const void* data, size_t size) {
  if (data == nullptr) return {};
  return is_on_live_stack(data, size) ? BlobSource{data, size} : checked_bytes_slow(data, size);
}

BlobSource checked_text(const char* text);

// Pairs of 64-bit keys and values, up to and with the zero key that ends them.
BlobSource checked_pairs(const void* list);

// The value behind a program's pointer, or zero.
template <typename Value>
Value peek(const Value* pointer) {
  Value value{};
  if (checked_bytes(pointer, sizeof value).length == sizeof value)
    std::memcpy(&value, static_cast<const void*>(pointer), sizeof value);  // It may be misaligned.
  return value;
}

}  // namespace gputap::inject
