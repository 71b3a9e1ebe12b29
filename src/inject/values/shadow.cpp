#include "inject/values/shadow.h"

#include <utility>

#include "inject/values/scanning.h"
#include "inject/values/store.h"

namespace gputap::inject {
namespace {

constexpr size_t max_cached = 256;
constexpr size_t max_cached_copy_bytes = size_t{512} << 20;

constinit pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
constinit Array<Shadow*> cache;  // The most recently used last.

// Stretches that can hold no NaN are left out, so that few runs are needed. In every format, a NaN
// has these bits in its upper two bytes.
void locate_unchanged(Word start, const char* before, const char* now, size_t size,
                      Shadow::Observations& observed) {
  constexpr uint16_t exponent_bits = 0x7c00;
  if (before == nullptr) return observed.add_unchanged({start, start + size, 0});
  const auto is_same = [&](size_t at) {
    return at + 2 <= size && wire::load<uint16_t>(before + at) == wire::load<uint16_t>(now + at);
  };
  for (size_t at = 0; at < size; at += 2) {
    const size_t first = at;
    bool may_hold_nan = false;
    for (; is_same(at); at += 2)
      may_hold_nan |= (wire::load<uint16_t>(now + at) & exponent_bits) == exponent_bits;
    if (may_hold_nan) observed.add_unchanged({start + first, start + at, 1});
  }
}

}  // namespace

Shadow* Shadow::take(const wire::Region& region, Word layout_id) {
  {
    const Lock lock(mutex);
    Shadow** found = std::find_if(cache.begin(), cache.end(), [&](const Shadow* shadow) {
      return shadow->memory_ == region.memory && shadow->offset_ == region.offset &&
             shadow->size_ == region.size && shadow->layout_id_ == layout_id;
    });
    if (found != cache.end()) {
      Shadow* shadow = *found;
      cache.resize(std::copy(found + 1, cache.end(), found) - cache.begin());
      return shadow;
    }
  }
  auto* shadow = make<Shadow>();
  if (shadow == nullptr) return nullptr;
  shadow->memory_ = region.memory;
  shadow->offset_ = region.offset;
  shadow->size_ = region.size;
  shadow->layout_id_ = layout_id;
  const size_t count = (region.size + wire::piece_bytes - 1) / wire::piece_bytes;
  if (!shadow->digests_.resize(count) || !shadow->pieces_.resize(count)) {
    shadow->destroy();
    return nullptr;
  }
  std::fill_n(shadow->digests_.begin(), count, wire::Digest{});
  std::fill_n(shadow->pieces_.begin(), count, Piece{});
  return shadow;
}

void Shadow::put_back() {
  const Lock lock(mutex);
  if (!cache.append(this)) return destroy();
  size_t kept = 0;
  for (size_t bytes = 0; kept < std::min(cache.size(), max_cached); ++kept) {
    const Shadow& shadow = *cache[cache.size() - 1 - kept];
    bytes += shadow.copy_ != nullptr ? shadow.size_ : 0;
    if (bytes > max_cached_copy_bytes) break;
  }
  std::for_each(cache.begin(), cache.end() - kept, [](Shadow* shadow) { shadow->destroy(); });
  cache.erase_front(cache.size() - kept);
}

void Shadow::destroy() {
  digests_.release();
  pieces_.release();
  std::free(copy_);
  std::free(this);
}

void Shadow::Piece::locate_nans(const wire::Layout& layout, Word start, const char* bytes,
                                size_t size) {
  if (nan_count != 0) return;
  wire::for_each_scalar(layout, start, start + size, [&](wire::Scalar scalar, Word position) {
    if (std::isnan(wire::read_scalar(scalar, bytes + (position - start))))
      nan_count = add_nan_run(nans, nan_count, {position, position + size_of(scalar), 1});
  });
}

bool Shadow::absorb(const Options& options, Word start, const char* bytes, size_t size,
                    wire::Snapshot& snapshot, Observations& observed) {
  for (const Word end = start + size; start < end;
       start += wire::piece_bytes, bytes += wire::piece_bytes) {
    const size_t length = std::min(wire::piece_bytes, end - start);
    const wire::Digest digest = scanner().digest(bytes, length);
    Piece& piece = pieces_[start / wire::piece_bytes];
    if (options.stores) store_piece(digest, bytes, length);
    observed.has_met_nans |= piece.summary.non_finite.nans != 0;
    if (std::exchange(digests_[start / wire::piece_bytes], digest) != digest) {
      const char* before = piece.is_copied ? copy_ + start : nullptr;
      piece = {};
      options.rows.for_each(start, start + length, [&](Word first, Word last) {
        const size_t at = first - start;
        const wire::Summary row =
            scanner().summarize(options.layout, first, bytes + at, last - first);
        piece.summary.merge(row);
        if (!options.is_after || row.non_finite.count() == 0) return;
        snapshot.fresh.merge(wire::fresh_non_finite(options.layout, first,
                                                    before != nullptr ? before + at : nullptr,
                                                    bytes + at, last - first));
      });
      if (options.is_after && options.probes && !observed.may_not_be_finite) {
        observed.may_not_be_finite =
            wire::fresh_non_finite(wire::any_float, start, before, bytes, length).count() != 0;
      }
      if (options.is_after && options.locates_unchanged)
        locate_unchanged(start, before, bytes, length, observed);
    } else if (options.is_after && options.locates_unchanged) {
      observed.add_unchanged({start, start + length, 1});
    }
    snapshot.summary.merge(piece.summary);
    if (options.is_after && piece.summary.non_finite.nans != 0 && snapshot.fresh.nans == 0) {
      piece.locate_nans(options.layout, start, bytes, length);
      for (const wire::NanRun& run : std::span(piece.nans).first(piece.nan_count))
        observed.nan_count = add_nan_run(observed.nans, observed.nan_count, run);
    }
    if (options.is_after || piece.is_copied ||
        (!options.keeps_all && piece.summary.non_finite.count() == 0))
      continue;
    if (copy_ == nullptr) copy_ = static_cast<char*>(std::malloc(size_));
    if (copy_ == nullptr) return false;
    std::memcpy(copy_ + start, bytes, length);
    piece.is_copied = true;
  }
  return true;
}

}  // namespace gputap::inject
