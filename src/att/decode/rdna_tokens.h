#pragma once

#include <span>
#include <vector>

#include "att/decode/rdna_tables.h"

namespace gputap::att {

// Cuts a gfx11 or gfx12 stream into tokens with times, and leaves out those that only pass time.
// A timestamp stays only if it tells of lost data.
// It works in batches, so that its loop has no branch that depends on the kind of token.
class RdnaTokens {
 public:
  struct Token {
    int64_t time;
    uint64_t word;    // At least the first 60 bits.
    size_t position;  // In bits.
    RdnaToken type;
  };

  RdnaTokens(std::string_view stream, const RdnaLayout& layout)
      : stream_(stream), layout_(layout), batch_(batch_size) {}

  bool at_end() const { return position_ >= 8 * stream_.size(); }
  std::span<const Token> next_batch();

  // At least 60 bits, from a position inside a token.
  uint64_t bits_at(size_t position) const { return word_at(stream_, position / 8) >> position % 8; }

  bool is_cut() const;

 private:
  static constexpr size_t batch_size = 512;

  std::span<const Token> put_readiness_first(size_t count);

  std::string_view stream_;
  const RdnaLayout& layout_;
  std::vector<Token> batch_;
  size_t position_ = 0;
  int64_t time_ = 0;
};

}  // namespace gputap::att
