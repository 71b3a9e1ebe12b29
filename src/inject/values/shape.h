// Which bytes are a strided array's own.
#pragma once

#include <algorithm>
#include <array>

#include "wire/record.h"

namespace gputap::inject {

using wire::Word;

inline constexpr size_t max_rank = 8;

// In elements, outermost first. A stride may be zero.
struct Shape {
  uint32_t rank = 0;
  std::array<Word, max_rank> sizes{};
  std::array<Word, max_rank> strides{};
};

// Rows of adjacent bytes, and the dimensions that repeat them. By default, one endless row.
struct Rows {
  struct Dimension {
    Word size;
    Word stride;  // In bytes.
  };
  Word row_bytes = UINT64_MAX;
  uint32_t rank = 0;
  std::array<Dimension, max_rank> dimensions{};  // Innermost first.

  // Each element, in the order of their indices.
  static Rows in_order(const Shape& shape, Word element_bytes);
  // Each byte once, in the order of their addresses. Where dimensions interleave, the gaps too.
  static Rows in_memory(const Shape& shape, Word element_bytes);

  Word bytes() const;
  // From the first byte to the last.
  Word extent() const;
  Word id() const;
  // Copies `size` of the rows' bytes, from the one numbered `start`.
  void gather(const char* base, Word start, size_t size, char* out) const;

  // For rows in memory order. Calls `visit(first, end)` for what each has within [start, end).
  template <typename Visit>
  void for_each(Word start, Word end, Visit visit) const {
    visit_within(rank, 0, start, end, visit);
  }

 private:
  template <typename Visit>
  void visit_within(uint32_t levels, Word base, Word start, Word end, Visit& visit) const {
    if (levels == 0) {
      const Word last = base + std::min(row_bytes, end - base);
      if (last > start) visit(std::max(base, start), last);
      return;
    }
    const auto [size, stride] = dimensions[levels - 1];
    for (Word i = start > base ? (start - base) / stride : 0; i < size && base + i * stride < end;
         ++i) {
      visit_within(levels - 1, base + i * stride, start, end, visit);
    }
  }
};

}  // namespace gputap::inject
