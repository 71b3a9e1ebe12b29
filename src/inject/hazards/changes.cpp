#include "inject/hazards/changes.h"
#include "inject/values/scan_job.h"

namespace gputap::inject {
namespace {

using Sign = wire::Taint::Sign;
using wire::load;
using wire::poison_equal_to;

// Loops over this many bytes are vectorized, and settle most chunks without a closer look.
constexpr size_t chunk_bytes = 512;
constexpr size_t word_bytes = sizeof(uint32_t);

// The copy has long left the caches, and the processor's own prefetching stops at each page.
void prefetch_page_after(const char* chunk) {
  constexpr size_t page_bytes = 4096, line_bytes = 64;
  for (size_t at = 0; at < chunk_bytes; at += line_bytes)
    __builtin_prefetch(chunk + page_bytes + at);
}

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

// The same for the high word of a double.
bool has_wide_payload(uint32_t high) { return (high & 0x7ff7'ff80) == 0x7ff5'ff80; }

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
    if (has_wide_payload(high)) return {Sign::payload, high & wire::poison_tag_mask};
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

bool has_floats(const wire::Layout& layout) {
  return std::ranges::any_of(layout.runs, wire::is_float, &wire::ScalarRun::scalar);
}

// Which word of the poison this is close to, or -1.
int poison_near(uint32_t bits) {
  constexpr uint32_t reach = 1 << 16;
  if (bits - wire::poison_words[0] + reach < 2 * reach) return 0;
  if (bits - wire::poison_words[1] + reach < 2 * reach) return 1;
  return has_payload(bits) ? 0 : -1;
}

// Programs copy whole elements, of which they may never use some part.
bool is_padding(const Copies& copies, const wire::Layout& layout, Word position) {
  if (!holds_poison(copies.after, copies.size, position - copies.start)) return false;
  const Word element = position - position % layout.stride;
  const Word end = std::min(element + layout.stride, copies.start + copies.size);
  if (element < copies.start || end != element + layout.stride) return layout.stride > word_bytes;
  bool has_value = false;
  for_each_scalar(layout, element, end, [&](wire::Scalar scalar, Word other) {
    has_value |= !std::isnan(wire::read_scalar(scalar, copies.after + (other - copies.start)));
  });
  return has_value;
}

Word count_overwritten_poison(const Copies& copies) {
  Word count = 0;
  for (Word at = 0; at + word_bytes <= copies.size; at += word_bytes) {
    const auto before = load<uint32_t>(copies.before + at);
    count += before != load<uint32_t>(copies.after + at) && poison_equal_to(before) >= 0 ? 1 : 0;
  }
  return count;
}

}  // namespace

bool holds_poison(const char* bytes, Word size, Word at) {
  const Word start = at - at % word_bytes;
  return start + word_bytes <= size && poison_equal_to(load<uint32_t>(bytes + start)) >= 0;
}

void ChangedRuns::add(const wire::ByteRun& run) {
  if (count_ != 0 && word_end_ == run.start) runs_[count_ - 1].end = word_end_;
  count_ = add_nan_run(runs_, count_, run);
  word_end_ = run.end;
}

void ChangedRuns::add(const Copies& copies) {
  const auto [before, after, size, start] = copies;
  const size_t first = count_ != 0 ? count_ - 1 : 0;
  for (Word chunk = 0; chunk < size; chunk += chunk_bytes) {
    const Word end = std::min(chunk + chunk_bytes, size);
    prefetch_page_after(before + chunk);
    if (std::memcmp(before + chunk, after + chunk, end - chunk) == 0) continue;
    if (is_overflowing() ||
        (end - chunk == chunk_bytes && !has_equal_word(before + chunk, after + chunk))) {
      add({start + chunk, start + end, is_overflowing() ? 0U : 1U});
      continue;
    }
    for (Word at = chunk; at < end; at += word_bytes) {
      const Word length = std::min(word_bytes, end - at);
      if (std::memcmp(before + at, after + at, length) != 0)
        add({start + at, start + at + length, 1});
    }
  }
  const auto is_unchanged = [&](Word position) {
    const Word at = position - copies.start;
    return at < copies.size && copies.before[at] == copies.after[at];
  };
  for (wire::ByteRun& run : std::span(runs_).subspan(first, count_ - first)) {
    while (run.start + 1 < run.end && is_unchanged(run.start)) ++run.start;
    while (run.start + 1 < run.end && is_unchanged(run.end - 1)) --run.end;
  }
}

void TaintSearch::add_integer(uint32_t before, uint32_t after, Word position) {
  constexpr uint32_t quiet_bit = 1 << 22;
  constexpr Word min_streak = 4;
  const bool is_next = position == last_position_ + word_bytes;
  const int kind = poison_near(after);
  streak_ = kind < 0 ? 0 : is_next && streak_ != 0 && kind != last_kind_ ? streak_ + 1 : 1;
  last_position_ = position;
  last_kind_ = kind;
  if (streak_ == min_streak && copied_.count == 0)
    copied_ = {Sign::lookalike, 0, min_streak - 1, position - (min_streak - 1) * word_bytes};
  if (streak_ >= min_streak) ++copied_.count;
  const int former = poison_equal_to(before);
  if (former >= 0 && (kind == former || after == (before | quiet_bit)))
    add_evidence(added_to_, {Sign::lookalike, before & wire::poison_tag_mask}, position);
  if (after == 0x7fff'ffff) add_evidence(bare_, {Sign::bare_nan}, position);
  if (has_payload(after) || has_wide_payload(after))
    add_evidence(stray_, {Sign::stray, after & wire::poison_tag_mask}, position);
}

Word TaintSearch::add(const Copies& copies, const wire::Layout& layout) {
  const auto has = [&](auto is_wanted) {
    return std::ranges::any_of(layout.runs, is_wanted, &wire::ScalarRun::scalar);
  };
  const bool is_float = has_floats(layout);
  const bool has_halves = is_float && has([](wire::Scalar each) { return size_of(each) == 2; });
  // A narrow store leaves the rest of its word as it was, which would look like a small sum.
  const bool is_narrow = !is_float && has([](wire::Scalar each) { return size_of(each) < 4; });
  Word padding = 0;
  const Word sums = added_to_.count;
  for (Word chunk = 0; chunk < copies.size; chunk += chunk_bytes) {
    const Word end = std::min(chunk + chunk_bytes, copies.size);
    if ((end - chunk == chunk_bytes && !may_hold_poison(copies.after + chunk, has_halves)) ||
        std::memcmp(copies.before + chunk, copies.after + chunk, end - chunk) == 0)
      continue;
    const auto add_float = [&](wire::Scalar scalar, Word position) {
      const Word at = position - copies.start;
      if (std::memcmp(copies.before + at, copies.after + at, size_of(scalar)) == 0) return;
      Evidence evidence = evidence_in(scalar, copies.after + at);
      if (evidence.sign != Sign::none && is_padding(copies, layout, position)) {
        evidence.sign = Sign::padding;
        ++padding;
      }
      add_evidence(in_floats_, evidence, position);
    };
    if (is_float) for_each_scalar(layout, copies.start + chunk, copies.start + end, add_float);
    for (Word at = chunk; !is_float && at + word_bytes <= end; at += word_bytes) {
      const auto before = load<uint32_t>(copies.before + at);
      const auto after = load<uint32_t>(copies.after + at);
      if (before != after) add_integer(is_narrow ? 0 : before, after, copies.start + at);
    }
  }
  if (added_to_.count != sums) overwritten_poison_ += count_overwritten_poison(copies);
  return padding;
}

wire::Taint TaintSearch::conclude(const wire::Layout& layout) const {
  if (has_floats(layout)) return in_floats_;
  if (added_to_.count != 0 && 4 * added_to_.count >= 3 * overwritten_poison_) return added_to_;
  const bool may_be_floats = layout.stride == 0;
  if (copied_.count != 0) return copied_;
  return may_be_floats && bare_.count != 0 ? bare_ : stray_;
}

void Changes::add_piece(const wire::Layout& layout, const wire::ByteRun& place,
                        const PieceScan& scan, PieceSummary& numbers, PieceBytes& bytes) {
  const bool is_dense = (scan.signs & scan_unchanged_word) == 0;
  const bool needs_runs = !is_dense && !(scan.numbers && runs.is_overflowing());
  const bool needs_taint =
      seeks_taint &&
      (has_floats(layout) ? numbers.fresh.nans != 0 : (scan.signs & scan_changed_suspect) != 0);
  if (!needs_runs) runs.add({place.start, place.end, is_dense ? 1U : 0U});
  if (!needs_runs && !needs_taint) return;
  const Copies copies{bytes.before(), bytes.now(), place.end - place.start, place.start};
  if (copies.before == nullptr || copies.after == nullptr) return;  // The launch is then skipped.
  if (needs_runs) runs.add(copies);
  if (needs_taint && taint.add(copies, layout) == numbers.fresh.nans) {
    numbers.fresh.nans = 0;
    numbers.fresh.first_nan = wire::nowhere;
  }
}

}  // namespace gputap::inject
