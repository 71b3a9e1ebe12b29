#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "support/error.h"

namespace gputap::binary {

// No unpacked code object or bundle may be larger.
inline constexpr uint64_t max_unpacked_bytes = uint64_t{4} << 30;

// Every read of a binary format goes through these, which throw Error past the end.
inline std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw Error("{} bytes at offset {} lie past the end, at {}", size, offset, bytes.size());
  }
  return bytes.substr(offset, size);
}

template <typename Value>
Value load(std::string_view bytes, uint64_t offset = 0) {
  Value value;
  const std::string_view part = slice(bytes, offset, sizeof value);
  std::memcpy(&value, part.data(), part.size());
  return value;
}

inline std::string_view string_at(std::string_view table, uint64_t offset) {
  const std::string_view rest = table.substr(slice(table, 0, offset).size());
  return rest.substr(0, rest.find('\0'));
}

// The size of `bytes` if `part` is not there. In long text it is much faster than find().
inline size_t find_fast(std::string_view bytes, std::string_view part, size_t from = 0) {
  if (from >= bytes.size()) return bytes.size();
  const void* found = memmem(&bytes[from], bytes.size() - from, part.data(), part.size());
  return found != nullptr ? static_cast<const char*>(found) - bytes.data() : bytes.size();
}

// Linkers fill the gaps between containers with zeros.
inline std::string_view without_padding(std::string_view bytes) {
  return bytes.substr(std::min(bytes.find_first_not_of('\0'), bytes.size()));
}

inline uint64_t align_up(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

}  // namespace gputap::binary
