#pragma once

namespace gputap::wire {

// Writes a character as one to four bytes of UTF-8, and returns their end.
inline char* put_utf8(char* at, char32_t code) {
  if (code > 0x10ffff) code = 0xfffd;
  // A lead byte, then six bits in each further one.
  const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  *at++ = static_cast<char>(more == 0 ? code : 0xff80 >> more | code >> 6 * more);
  for (int i = more; i-- > 0;) *at++ = static_cast<char>(0x80 | (code >> 6 * i & 63));
  return at;
}

}  // namespace gputap::wire
