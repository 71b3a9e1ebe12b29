#pragma once

#include <string>

namespace gputap {

inline bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

// With its middle left out if it is longer than `width`.
inline std::string shortened(const std::string& text, size_t width) {
  if (text.size() <= width) return text;
  size_t head = (width - 3) * 2 / 3;
  size_t tail = text.size() - (width - 3 - head);
  while (head > 0 && continues_character(text[head])) --head;
  while (tail < text.size() && continues_character(text[tail])) ++tail;
  return text.substr(0, head) + "..." + text.substr(tail);
}

}  // namespace gputap
