#include "inject/values/shadow.h"

#include <utility>

#include "inject/hazards/prepared.h"
#include "inject/values/scan_job.h"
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

class HostBytes final : public PieceBytes {
 public:
  HostBytes(const char* now, const char* before) : now_(now), before_(before) {}
  const char* now() override { return now_; }
  const char* before() override { return before_; }
  bool has_before() const override { return before_ != nullptr; }

 private:
  const char* now_;
  const char* before_;
};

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
  const size_t count = piece_count(region.size);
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
  for (const Piece& piece : pieces_) std::free(piece.nans);
  digests_.release();
  pieces_.release();
  head_.release();
  std::free(copy_);
  std::free(this);
}

Shadow::NanRuns* Shadow::locate_nans(const Options& options, Word start, const char* bytes,
                                     size_t size) {
  auto* nans = make<NanRuns>();
  if (nans == nullptr) return nullptr;
  const bool has_poison = checks_for(wire::Checks::unset);
  options.rows.for_each(start, start + size, [&](Word first, Word end) {
    wire::for_each_scalar(options.layout, first, end, [&](wire::Scalar scalar, Word position) {
      if (std::isnan(wire::read_scalar(scalar, bytes + (position - start))) &&
          !(has_poison && holds_poison(bytes, size, position - start)))
        nans->count =
            add_nan_run(nans->runs, nans->count, {position, position + size_of(scalar), 1});
    });
  });
  return nans;
}

void Shadow::absorb(const Options& options, Word start, const PieceScan& scan, PieceBytes& bytes,
                    wire::Snapshot& snapshot, Observations& observed) {
  const size_t size = std::min(wire::piece_bytes, size_ - start);
  wire::Digest& digest = digests_[start / wire::piece_bytes];
  Piece& piece = pieces_[start / wire::piece_bytes];
  if (options.stores && !is_piece_stored(scan.digest) && bytes.now() != nullptr)
    store_piece(scan.digest, bytes.now(), size);
  observed.has_met_nans |= piece.summary.non_finite.nans != 0;
  if (digest != scan.digest) {
    if (!scan.numbers && bytes.now() == nullptr) return;
    PieceSummary numbers =
        scan.numbers
            ? *scan.numbers
            : summarize_piece(options.layout, options.rows, start,
                              options.is_after ? bytes.before() : nullptr, bytes.now(), size);
    digest = scan.digest;
    std::free(std::exchange(piece, {numbers.summary}).nans);
    if (options.changes != nullptr)
      options.changes->add_piece(options.layout, {start, start + size}, scan, numbers, bytes);
    if (options.is_after) snapshot.fresh.merge(numbers.fresh);
    if (options.is_after && options.probes && !observed.may_not_be_finite &&
        (scan.signs & scan_changed_suspect) != 0 && bytes.now() != nullptr) {
      observed.may_not_be_finite =
          fresh_non_finite(wire::any_float, start, bytes.before(), bytes.now(), size).count() != 0;
    }
    if (options.is_after && options.locates_unchanged) {
      if (!bytes.has_before()) {
        observed.add_unchanged({start, start + size, 0});
      } else if ((scan.signs & scan_unchanged_suspect) != 0 && bytes.before() != nullptr &&
                 bytes.now() != nullptr) {
        locate_unchanged(start, bytes.before(), bytes.now(), size, observed);
      }
    }
  } else if (options.is_after && options.locates_unchanged) {
    observed.add_unchanged({start, start + size, 1});
  }
  snapshot.summary.merge(piece.summary);
  if (options.is_after && piece.summary.non_finite.nans != 0 && snapshot.fresh.nans == 0) {
    if (piece.nans == nullptr && bytes.now() != nullptr)
      piece.nans = locate_nans(options, start, bytes.now(), size);
    const NanRuns anywhere{1, {{{piece.summary.non_finite.first_nan, start + size, 0}}}};
    const NanRuns& nans = piece.nans != nullptr ? *piece.nans : anywhere;
    for (const wire::NanRun& run : std::span(nans.runs).first(nans.count))
      observed.nan_count = add_nan_run(observed.nans, observed.nan_count, run);
  }
}

bool Shadow::absorb(const Options& options, Word start, const char* bytes, size_t size,
                    wire::Snapshot& snapshot, Observations& observed) {
  for (const Word end = start + size; start < end;
       start += wire::piece_bytes, bytes += wire::piece_bytes) {
    const Piece& piece = pieces_[start / wire::piece_bytes];
    const wire::Digest digest =
        options.is_unchanged ? digests_[start / wire::piece_bytes]
                             : scanner().digest(bytes, std::min(wire::piece_bytes, end - start));
    HostBytes host(bytes, piece.is_copied ? copy_ + start : nullptr);
    absorb(options, start, {digest}, host, snapshot, observed);
    if (!options.is_after && !piece.is_copied && piece.needs_copy(options) &&
        !copy_piece(start, bytes))
      return false;
  }
  return true;
}

bool Shadow::copy_piece(Word start, const char* bytes) {
  if (copy_ == nullptr) copy_ = static_cast<char*>(std::malloc(size_));
  if (copy_ == nullptr) return false;
  std::memcpy(copy_ + start, bytes, std::min(wire::piece_bytes, size_ - start));
  pieces_[start / wire::piece_bytes].is_copied = true;
  return true;
}

bool Shadow::set_copy(const char* bytes) {
  for (Word start = 0; start < size_; start += wire::piece_bytes) {
    if (!copy_piece(start, bytes + start)) return false;
  }
  return true;
}

void Shadow::set_version(Word version, const Array<char>& head) {
  head_.resize(0);
  version_ = version != 0 && head_.append(head.begin(), head.size()) ? version : 0;
}

bool Shadow::recall(const Options& options, bool is_on_device, wire::Snapshot& snapshot,
                    Array<char>& head) const {
  const auto needs_bytes = [&](const Piece& piece) {
    if (options.is_after) return piece.summary.non_finite.nans != 0;
    return piece.needs_copy(options) && (is_on_device || !piece.is_copied);
  };
  if (std::ranges::any_of(pieces_, needs_bytes) || !head.append(head_.begin(), head_.size()))
    return false;
  for (const Piece& piece : pieces_) snapshot.summary.merge(piece.summary);
  return true;
}

}  // namespace gputap::inject
