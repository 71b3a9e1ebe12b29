#pragma once

#include <array>
#include <charconv>
#include <cstring>
#include <memory>
#include <string_view>

#include "support/file.h"

namespace gputap::att {

// A new file, written through a buffer. It never replaces a file or follows a link to one.
// Wave files are millions of small integers, so those have a path of their own.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);

  OutputFile& operator<<(std::string_view text);
  OutputFile& operator<<(int64_t value) {
    make_room(number_room);
    at_ = put(at_, value);
    return *this;
  }

  // Writes "[1,2,3]".
  template <typename... Numbers>
  void row(Numbers... values) {
    make_room((sizeof...(values) + 1) * number_room);
    char* at = at_;
    *at++ = '[';
    ((at = put(at, static_cast<int64_t>(values)), *at++ = ','), ...);
    at[-1] = ']';
    at_ = at;
  }

  // Writes a JSON array or, as rocprofv3 does, null in place of an empty one.
  template <typename Range, typename Write>
  void list(const Range& items, Write write) {
    char separator = '[';
    for (const auto& item : items) {
      make_room(1);
      *at_++ = std::exchange(separator, ',');
      write(item);
    }
    *this << (separator == '[' ? "null" : "]");
  }

  // What is still in the buffer is lost without it.
  void flush();

 private:
  static constexpr size_t capacity = 64 << 10;
  static constexpr size_t number_room = 24;
  static constexpr uint64_t group = 10000;
  static const std::array<std::array<char, 4>, group> digit_groups;

  // Both store four bytes, and return where the digits end.
  static char* put_group(char* at, uint64_t value) {
    std::memcpy(at, digit_groups[value].data(), 4);
    return at + 4;
  }
  static char* put_leading_group(char* at, uint64_t value) {
    uint32_t digits = 0;
    std::memcpy(&digits, digit_groups[value].data(), 4);
    const int zeros = int(value < 10) + int(value < 100) + int(value < 1000);
    digits >>= 8 * zeros;
    std::memcpy(at, &digits, 4);
    return at + 4 - zeros;
  }

  static char* put(char* at, int64_t value) {
    const uint64_t size = value;
    if (size < group) return put_leading_group(at, size);
    if (size < group * group) return put_group(put_leading_group(at, size / group), size % group);
    return std::to_chars(at, at + number_room, value).ptr;
  }

  void make_room(size_t size) {
    if (at_ + size > buffer_->end()) flush();
  }

  File file_;
  uint64_t written_ = 0;
  std::unique_ptr<std::array<char, capacity>> buffer_;
  char* at_;
};

}  // namespace gputap::att
