#pragma once

#include <random>
#include <vector>

#include "trace/record.h"

namespace gputap::trace {

inline void append_record(std::vector<Word>& stream, uint32_t type, Word ticks, Words words) {
  stream.push_back(type | Word{words.size()} << 32);
  stream.push_back(ticks);
  stream.insert(stream.end(), words.begin(), words.end());
}

// Calls of a few shapes, whose words stay, count, repeat or jump, as handles and arguments do.
inline std::vector<Word> random_records(std::mt19937_64& random, size_t count) {
  const size_t shapes = 1 + random() % (random() % 4 == 0 ? 400 : 6);
  const Word salt = random();
  std::vector<Word> stream;
  Word ticks = random();
  for (size_t i = 0; i < count; ++i) {
    const size_t shape = random() % shapes;
    std::vector<Word> words((shape + salt % 40) * 7 % 40);
    for (size_t column = 0; column < words.size(); ++column) {
      const std::array<Word, 6> kinds{
          salt, i, i % 3 * salt, random(), random() % 2 - 1, random() >> random() % 64};
      words[column] = kinds[(shape + column + salt % 6) % kinds.size()];
    }
    ticks += random() % 50 == 0 ? random() >> random() % 64 : random() % 300;
    append_record(stream, wire::entry_type(1, shape / 2) + shape % 2, ticks, words);
  }
  return stream;
}

}  // namespace gputap::trace
