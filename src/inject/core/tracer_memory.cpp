// Reads for generated tracers. What is a string or an output is only inferred from a header, and a
// library may unmap what it is given, so an earlier check holds only for memory that stays.
#include <emmintrin.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "inject/core/modules.h"
#include "inject/core/writer.h"
#include "wire/tracer.h"

namespace gputap::inject {
namespace {

// A frame further than this from the top of its thread's stack may be a coroutine's.
constexpr Word stack_reach = 256 << 10;

constinit LoadedObject executable{};
constinit Word heap_start = UINT64_MAX;
constinit Word main_stack_top = 0;

__attribute__((constructor)) void find_lasting_memory() {
  executable = object_at(getauxval(AT_PHDR));
  heap_start = word(sbrk(0));
  main_stack_top = getauxval(AT_RANDOM);
}

// Where the live stack, the executable or the main heap ends, if the address lies in one.
inline Word lasting_until(Word address) {
  const Word frame = word(__builtin_frame_address(0));
  // Other threads have their control block on top of their stack.
  for (const Word top : {main_stack_top, word(__builtin_thread_pointer())}) {
    if (top - frame < stack_reach && address - frame < top - frame) return top;
  }
  if (address >= executable.start && address < executable.end) return executable.end;
  return address >= heap_start ? std::max(address, word(sbrk(0))) : address;
}

inline void doubt(const void* data, size_t size) {
  const Word end = word(data) + std::min(size, argument_limit);
  const Word start = lasting_until(word(data));
  if (data == nullptr || start >= end) return;
  for (Word page = start >> page_shift; page <= (end - 1) >> page_shift; ++page) {
    std::atomic<uintptr_t>& known = readable_pages[page % readable_pages.size()];
    if (known.load(std::memory_order_relaxed) >> page_shift == page) {
      known.store(0, std::memory_order_relaxed);
    }
  }
}

// strnlen, up to the end of a page. A sanitizer's own would end the program at an unterminated
// string.
inline size_t length_within(const char* text, size_t room) {
  constexpr size_t width = sizeof(__m128i);
  for (size_t length = 0; length < room; length += width - word(text + length) % width) {
    const size_t skipped = word(text + length) % width;
    const __m128i block = _mm_load_si128(reinterpret_cast<const __m128i*>(text + length - skipped));
    const unsigned zeros = _mm_movemask_epi8(_mm_cmpeq_epi8(block, _mm_setzero_si128()));
    if (zeros >> skipped != 0) return length + std::countr_zero(zeros >> skipped);
  }
  return room;
}

GputapBlob exported(Blob blob) { return {blob.data, blob.length}; }

}  // namespace

GPUTAP_EXPORT GputapBlob gputap_bytes(const void* data, size_t size) {
  doubt(data, size);
  return exported(checked_bytes(data, size));
}

GPUTAP_EXPORT GputapBlob gputap_text(const void* text) {
  if (text == nullptr) return exported({});
  constexpr Word page_size = Word{1} << page_shift;
  const auto* start = static_cast<const char*>(text);
  size_t length = 0;
  while (length < argument_limit) {
    doubt(start + length, 1);
    if (readable_length(start + length, 1) == 0) break;
    const size_t room = page_size - word(start + length) % page_size;
    const size_t found = length_within(start + length, room);
    length += found;
    if (found < room) return {text, length};
  }
  return length != 0 ? GputapBlob{text, length | wire::blob_cut} : exported({});
}

GPUTAP_EXPORT GputapBlob gputap_pairs(const void* list) {
  doubt(list, argument_limit);
  return exported(checked_pairs(list));
}

}  // namespace gputap::inject
