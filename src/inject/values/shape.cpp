#include "inject/values/shape.h"

#include <cstring>
#include <span>

namespace gputap::inject {
namespace {

// With a constant size, each copy is one instruction.
template <size_t size>
void copy_spaced(const char* from, Word stride, Word count, char* out) {
  for (Word i = 0; i < count; ++i) std::memcpy(out + i * size, from + i * stride, size);
}

void copy_rows(const char* from, Word stride, Word count, size_t size, char* out) {
  if (size == 2) return copy_spaced<2>(from, stride, count, out);
  if (size == 4) return copy_spaced<4>(from, stride, count, out);
  if (size == 8) return copy_spaced<8>(from, stride, count, out);
  for (Word i = 0; i < count; ++i) std::memcpy(out + i * size, from + i * stride, size);
}

}  // namespace

Rows Rows::in_order(const Shape& shape, Word element_bytes) {
  Rows rows{element_bytes};
  for (uint32_t i = shape.rank; i-- > 0;) {
    const Dimension next{shape.sizes[i], shape.strides[i] * element_bytes};
    Dimension* inner = rows.rank != 0 ? &rows.dimensions[rows.rank - 1] : nullptr;
    if (next.size == 0) return {0};
    if (next.size == 1) continue;
    if (inner == nullptr && next.stride == rows.row_bytes) {
      rows.row_bytes *= next.size;
    } else if (inner != nullptr && next.stride == inner->size * inner->stride) {
      inner->size *= next.size;
    } else {
      rows.dimensions[rows.rank++] = next;
    }
  }
  return rows;
}

Rows Rows::in_memory(const Shape& shape, Word element_bytes) {
  Rows given = in_order(shape, element_bytes);
  std::ranges::sort(given.dimensions, {}, &Dimension::stride);
  Rows rows{given.row_bytes};
  for (const Dimension& next : given.dimensions) {
    Dimension* inner = rows.rank != 0 ? &rows.dimensions[rows.rank - 1] : nullptr;
    if (next.stride == 0) continue;
    if (inner == nullptr && next.stride <= rows.row_bytes) {
      rows.row_bytes += (next.size - 1) * next.stride;
    } else if (inner != nullptr && next.stride % inner->stride == 0 &&
               next.stride <= inner->size * inner->stride) {
      inner->size += (next.size - 1) * (next.stride / inner->stride);
    } else if (next.stride >= rows.extent()) {
      rows.dimensions[rows.rank++] = next;
    } else {
      return {in_order(shape, element_bytes).extent()};
    }
  }
  return rows;
}

Word Rows::bytes() const {
  Word bytes = row_bytes;
  for (const Dimension& each : std::span(dimensions).first(rank)) bytes *= each.size;
  return bytes;
}

Word Rows::extent() const {
  Word extent = row_bytes;
  for (const Dimension& each : std::span(dimensions).first(rank))
    extent += (each.size - 1) * each.stride;
  return extent;
}

Word Rows::id() const {
  Word id = row_bytes;
  for (const Dimension& each : std::span(dimensions).first(rank))
    id = (id * 0x9e3779b97f4a7c15 + each.size) * 0x9e3779b97f4a7c15 + each.stride;
  return id;
}

void Rows::gather(const char* base, Word start, size_t size, char* out) const {
  for (const Word end = start + size; start < end;) {
    const Word within = start % row_bytes;
    const char* from = base + within;
    Word row = start / row_bytes;
    const Word rows_left = rank != 0 ? dimensions[0].size - row % dimensions[0].size : 1;
    for (const Dimension& each : std::span(dimensions).first(rank)) {
      from += row % each.size * each.stride;
      row /= each.size;
    }
    const Word length = std::min(row_bytes - within, end - start);
    const Word count = length == row_bytes ? std::min(rows_left, (end - start) / row_bytes) : 1;
    copy_rows(from, dimensions[0].stride, count, length, out);
    start += count * length;
    out += count * length;
  }
}

}  // namespace gputap::inject
