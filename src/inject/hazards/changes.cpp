#include "inject/hazards/changes.h"

namespace gputap::inject {
namespace {

using Sign = wire::Taint::Sign;
using wire::load;
using wire::Word;

// Loops over this many bytes are vectorized, and settle most chunks without a closer look.
constexpr size_t chunk_bytes = 512;
constexpr size_t word_bytes = sizeof(uint32_t);

bool has_equal_word(const char* before, const char* after) {
  uint32_t found = 0;
  for (size_t at = 0; at < chunk_bytes; at += word_bytes)
    found |= load<uint32_t>(before + at) == load<uint32_t>(after + at) ? 1 : 0;
  return found != 0;
}

// Poison, what is close to it and any NaN have these bits set, in a word or in its low half.
bool may_hold_poison(const char* bytes, bool has_halves) {
  const uint32_t high = has_halves ? 0x7c00'0000 : 0x7f80'0000;
  const uint32_t low = has_halves ? 0x7c00 : high;
  uint32_t found = 0;
  for (size_t at = 0; at < chunk_bytes; at += word_bytes) {
    const auto bits = load<uint32_t>(bytes + at);
    found |= ((bits & high) == high ? 1 : 0) | ((bits & low) == low ? 1 : 0);
  }
  return found != 0;
}

struct Evidence {
  Sign sign = Sign::none;
  uint32_t tag = 0;
};

// Either word of the poison, whatever its sign and its quiet bit.
bool has_payload(uint32_t bits) { return (bits & 0x7faf'ff80) == 0x7fa5'ff80; }

Evidence evidence_in_float(uint32_t bits) {
  if (has_payload(bits)) return {Sign::payload, bits & wire::poison_tag_mask};
  const bool was_double = (bits & 0x7fbf'fc00) == 0x7faf'fc00;
  if (was_double) return {Sign::payload, bits >> 3 & wire::poison_tag_mask};
  const uint32_t magnitude = bits & 0x7fff'ffff;
  if (magnitude == 0x7fff'ffff) return {Sign::bare_nan};
  const bool was_narrow = magnitude > 0x7fc0'0000 && (bits & 0x1fff) == 0;
  return {was_narrow ? Sign::lookalike : Sign::none};
}

Evidence evidence_in(wire::Scalar scalar, const char* bytes) {
  if (!std::isnan(wire::read_scalar(scalar, bytes))) return {};
  if (scalar == wire::Scalar::f32) return evidence_in_float(load<uint32_t>(bytes));
  if (scalar == wire::Scalar::f64) {
    const auto bits = load<uint64_t>(bytes);
    const auto high = static_cast<uint32_t>(bits >> 32);
    if ((high & 0x7ff7'ff80) == 0x7ff5'ff80) return {Sign::payload, high & wire::poison_tag_mask};
    return evidence_in_float(0x7f80'0000 | (bits >> 29 & 0x7f'ffff));
  }
  if (size_of(scalar) != sizeof(uint16_t)) return {};
  const uint32_t magnitude = load<uint16_t>(bytes) & 0x7fff;
  if (magnitude == 0x7fff) return {Sign::bare_nan};
  const bool is_usual = magnitude == (scalar == wire::Scalar::f16 ? 0x7e00 : 0x7fc0);
  return {is_usual ? Sign::none : Sign::lookalike};
}

void add_evidence(wire::Taint& taint, Evidence evidence, Word position) {
  if (evidence.sign > taint.sign) taint = {evidence.sign, evidence.tag, 0, position};
  if (evidence.sign == taint.sign && evidence.sign != Sign::none) ++taint.count;
}

// Integers have no payload, and any one of them may look like poison by chance. Many do not.
class IntegerEvidence {
 public:
  void add(uint32_t before, uint32_t after, Word position) {
    const bool is_next = position == last_position_ + word_bytes;
    const int kind = kind_of(after);
    streak_ = kind < 0 ? 0 : is_next && streak_ != 0 && kind != last_kind_ ? streak_ + 1 : 1;
    last_position_ = position;
    last_kind_ = kind;
    if (streak_ == min_streak && copied_.count == 0)
      copied_ = {Sign::lookalike, 0, min_streak - 1, position - (min_streak - 1) * word_bytes};
    if (streak_ >= min_streak) ++copied_.count;
    const int former = exact_kind_of(before);
    if (former >= 0 && (kind == former || after == (before | quiet_bit)))
      add_evidence(added_to_, {Sign::lookalike, before & wire::poison_tag_mask}, position);
    if (after == 0x7fff'ffff) add_evidence(bare_, {Sign::bare_nan}, position);
  }

  wire::Taint conclude(const Copies& copies, bool may_be_floats) const {
    if (added_to_.count != 0 && 4 * added_to_.count >= 3 * overwritten_poison(copies))
      return added_to_;
    return copied_.count != 0 || !may_be_floats ? copied_ : bare_;
  }

 private:
  static constexpr uint32_t reach = 1 << 16;
  static constexpr uint32_t quiet_bit = 1 << 22;
  static constexpr Word min_streak = 4;

  // Which word of the poison this is close to, or -1.
  static int kind_of(uint32_t bits) {
    if (bits - wire::poison_words[0] + reach < 2 * reach) return 0;
    if (bits - wire::poison_words[1] + reach < 2 * reach) return 1;
    return has_payload(bits) ? 0 : -1;
  }
  static int exact_kind_of(uint32_t bits) {
    const uint32_t untagged = bits & ~wire::poison_tag_mask;
    return untagged == wire::poison_words[0] ? 0 : untagged == wire::poison_words[1] ? 1 : -1;
  }
  static Word overwritten_poison(const Copies& copies) {
    Word count = 0;
    for (Word at = 0; at + word_bytes <= copies.size; at += word_bytes) {
      const auto before = load<uint32_t>(copies.before + at);
      const auto after = load<uint32_t>(copies.after + at);
      count += before != after && exact_kind_of(before) >= 0 ? 1 : 0;
    }
    return count;
  }

  wire::Taint copied_{};
  wire::Taint added_to_{};
  wire::Taint bare_{};
  Word streak_ = 0;
  Word last_position_ = 0;
  int last_kind_ = -1;
};

}  // namespace

size_t find_changes(const Copies& copies, std::span<wire::ByteRun> runs) {
  const auto [before, after, size, start] = copies;
  size_t count = 0;
  for (Word chunk = 0; chunk < size; chunk += chunk_bytes) {
    const Word end = std::min(chunk + chunk_bytes, size);
    if (std::memcmp(before + chunk, after + chunk, end - chunk) == 0) continue;
    const bool is_overflowing = count == runs.size() && runs.back().is_dense == 0;
    if (is_overflowing ||
        (end - chunk == chunk_bytes && !has_equal_word(before + chunk, after + chunk))) {
      count = add_nan_run(runs, count, {chunk, end, is_overflowing ? 0U : 1U});
      continue;
    }
    for (Word at = chunk; at < end; at += word_bytes) {
      const Word length = std::min(word_bytes, end - at);
      if (std::memcmp(before + at, after + at, length) != 0)
        count = add_nan_run(runs, count, {at, at + length, 1});
    }
  }
  for (wire::ByteRun& run : runs.first(count)) {
    while (run.start + 1 < run.end && before[run.start] == after[run.start]) ++run.start;
    while (run.start + 1 < run.end && before[run.end - 1] == after[run.end - 1]) --run.end;
    run = {start + run.start, start + run.end, run.is_dense};
  }
  return count;
}

wire::Taint find_taint(const Copies& copies, const wire::Layout& layout) {
  const auto has = [&](auto is_wanted) {
    return std::ranges::any_of(layout.runs, is_wanted, &wire::ScalarRun::scalar);
  };
  const bool has_floats = has(wire::is_float);
  const bool has_halves = has_floats && has([](wire::Scalar each) { return size_of(each) == 2; });
  // A narrow store leaves the rest of its word as it was, which would look like a small sum.
  const bool is_narrow = !has_floats && has([](wire::Scalar each) { return size_of(each) < 4; });
  wire::Taint taint{};
  IntegerEvidence integers;
  for (Word chunk = 0; chunk < copies.size; chunk += chunk_bytes) {
    const Word end = std::min(chunk + chunk_bytes, copies.size);
    if ((end - chunk == chunk_bytes && !may_hold_poison(copies.after + chunk, has_halves)) ||
        std::memcmp(copies.before + chunk, copies.after + chunk, end - chunk) == 0)
      continue;
    if (has_floats) {
      for_each_scalar(layout, chunk, end, [&](wire::Scalar scalar, Word at) {
        if (std::memcmp(copies.before + at, copies.after + at, size_of(scalar)) != 0)
          add_evidence(taint, evidence_in(scalar, copies.after + at), copies.start + at);
      });
      continue;
    }
    for (Word at = chunk; at + word_bytes <= end; at += word_bytes) {
      const auto before = load<uint32_t>(copies.before + at);
      const auto after = load<uint32_t>(copies.after + at);
      if (before != after) integers.add(is_narrow ? 0 : before, after, copies.start + at);
    }
  }
  return has_floats ? taint : integers.conclude(copies, layout.stride == 0);
}

}  // namespace gputap::inject
