#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace gputap::att {

constexpr uint64_t bits(uint64_t word, unsigned first, unsigned count) {
  return (word >> first) & ((uint64_t{1} << count) - 1);
}

struct Field {
  uint8_t first = 0;
  uint8_t count = 0;
  constexpr uint64_t of(uint64_t word) const { return bits(word, first, count); }
};

// The eight bytes at an offset inside the stream, with zeros for those past its end.
inline uint64_t word_at(std::string_view stream, size_t offset) {
  uint64_t word = 0;
  if (offset + sizeof word <= stream.size()) [[likely]] {
    std::memcpy(&word, stream.data() + offset, sizeof word);
  } else {
    std::memcpy(&word, stream.data() + offset, stream.size() - offset);
  }
  return word;
}

}  // namespace gputap::att
