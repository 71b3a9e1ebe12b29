#include "inject/core/blob.h"

#include <algorithm>

#include "inject/core/process.h"

namespace gputap::inject {

constinit std::array<std::atomic<uintptr_t>, 4096> readable_pages{};

namespace {

constexpr uintptr_t page_size = uintptr_t{1} << page_shift;

// rt_sigprocmask copies its set in before it rejects the operation, and no sandbox forbids it.
bool probe(uintptr_t page) {
  const KeepErrno keep_errno;
  if (page == 0 || (syscall(SYS_rt_sigprocmask, -1, page, nullptr, 8) != 0 && errno == EFAULT)) {
    return false;
  }
  readable_pages[(page >> page_shift) % readable_pages.size()].store(page + page_size - 1,
                                                                     std::memory_order_relaxed);
  return true;
}

Blob part(const void* data, size_t kept, bool whole) {
  if (kept == 0 && !whole) return {};
  return {data, whole ? kept : kept | wire::blob_cut};
}

}  // namespace

size_t readable_length(const void* data, size_t size) {
  const auto start = reinterpret_cast<uintptr_t>(data);
  size_t length = 0;
  while (length < size) {
    const uintptr_t page = (start + length) & ~(page_size - 1);
    if (!known_readable(reinterpret_cast<const void*>(page), 1) && !probe(page)) break;
    length = page + page_size - start;
  }
  return std::min(length, size);
}

Blob checked_bytes_slow(const void* data, size_t size) {
  const size_t kept = readable_length(data, std::min(size, argument_limit));
  return part(data, kept, kept == size);
}

Blob checked_text(const char* text) {
  size_t length = 0;
  while (length < argument_limit && readable_length(text + length, 1) == 1) {
    const size_t room = page_size - reinterpret_cast<uintptr_t>(text + length) % page_size;
    const size_t found = strnlen(text + length, room);
    length += found;
    if (found < room) return part(text, length, true);
  }
  return part(text, length, false);
}

Blob checked_pairs(const void* list) {
  const auto* words = static_cast<const Word*>(list);
  constexpr size_t limit = 129;
  size_t count = 0;
  while (count < limit && readable_length(words + count, sizeof(Word)) == sizeof(Word)) {
    const bool is_key = count % 2 == 0;
    if (words[count++] == 0 && is_key) return part(list, count * sizeof(Word), true);
  }
  return part(list, count * sizeof(Word), false);
}

}  // namespace gputap::inject
