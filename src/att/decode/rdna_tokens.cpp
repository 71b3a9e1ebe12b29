#include "att/decode/rdna_tokens.h"

#include <algorithm>

namespace gputap::att {
namespace {

constexpr size_t block_bytes = 32;
// After a token of this size, the word that held it still holds the next one's first byte.
constexpr unsigned max_short_token_bits = 52;

}  // namespace

std::span<const RdnaTokens::Token> RdnaTokens::next_batch() {
  const size_t end = 8 * stream_.size();
  size_t position = position_;
  int64_t time = time_;
  Token* next = batch_.data();
  uint8_t first_byte = bits_at(position);
  while (position < end && next != batch_.data() + batch_size) {
    const RdnaTokenShape& shape = layout_.shapes[first_byte];
    const uint64_t word = bits_at(position);
    time += shape.least_delay + ((word >> shape.delay_shift) & shape.delay_mask);
    *next = {time, word, position, shape.type};
    position += shape.size;
    next += shape.type > RdnaToken::timestamp && position <= end ? 1 : 0;
    first_byte = word >> (shape.size % 64);
    if (shape.size <= max_short_token_bits && shape.type != RdnaToken::timestamp &&
        shape.type != RdnaToken::long_wave_start) [[likely]] {
      continue;
    }
    if (shape.type == RdnaToken::timestamp && layout_.timestamp_is_realtime.of(word) == 0) {
      time += bits(word, 12, 36);
      next += position <= end ? bits(word, 8, 1) : 0;
    }
    while (shape.type == RdnaToken::long_wave_start && position < end &&
           bits_at(position) % 2 != 0) {
      position += 8;
    }
    if (position < end) first_byte = bits_at(position);
  }
  position_ = position;
  time_ = time;
  const size_t count = next - batch_.data();
  return layout_.readiness_is_late ? put_readiness_first(count) : std::span(batch_).first(count);
}

// A cycle's tokens may go on in the next batch, so the last cycle is left for it to read again.
std::span<const RdnaTokens::Token> RdnaTokens::put_readiness_first(size_t count) {
  std::span tokens = std::span(batch_).first(count);
  if (!at_end() && tokens.front().time != tokens.back().time) {
    const auto last_cycle = std::ranges::lower_bound(tokens, tokens.back().time, {}, &Token::time);
    const RdnaTokenShape& shape = layout_.shapes[last_cycle->word & 0xff];
    position_ = last_cycle->position;
    time_ = last_cycle->time - ((last_cycle->word >> shape.delay_shift) & shape.delay_mask);
    tokens = {tokens.begin(), last_cycle};
  }
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].type != RdnaToken::waves_ready) continue;
    --tokens[i].time;
    for (size_t j = i; j > 0 && tokens[j - 1].time > tokens[j].time; --j) {
      std::swap(tokens[j - 1], tokens[j]);
    }
  }
  return tokens;
}

// The hardware itself stops in the middle of a token, but only between blocks.
bool RdnaTokens::is_cut() const {
  return position_ > 8 * stream_.size() && stream_.size() % block_bytes != 0;
}

}  // namespace gputap::att
