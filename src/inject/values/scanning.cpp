// CMake compiles this for each instruction set, and names the result through GPUTAP_SCANNER. All is
// flattened into the two functions, so that no shared inline function is emitted with the wider
// instructions.
#include "inject/values/scanning.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#ifndef GPUTAP_SCANNER
#define GPUTAP_SCANNER baseline_scanner
#endif

namespace gputap::inject {
namespace {

__attribute__((flatten)) wire::Digest digest_of(const void* bytes, size_t size) {
  const XXH128_hash_t hash = XXH3_128bits(bytes, size);
  return {hash.low64, hash.high64};
}

// Masks hold infinities by the million, so these too are counted with vector instructions.
template <typename Bits>
wire::Summary summary_of_floats(wire::Scalar scalar, wire::Word start, const char* bytes,
                                size_t size) {
  constexpr Bits most = std::numeric_limits<Bits>::max();
  constexpr Bits least = std::numeric_limits<Bits>::min();
  constexpr size_t stretch = 0x4000;  // Its counts fit in Bits.
  const int digits = format_of(scalar).digits;
  const Bits infinity = most >> digits << digits;
  const auto key = [](Bits bits) -> Bits {
    return bits ^ ((bits >> (8 * sizeof bits - 1)) & most);
  };
  const auto magnitude_at = [bytes](size_t at) -> Bits {
    return wire::load<Bits>(bytes + at) & most;
  };
  auto [min, max] = wire::extremes<Bits, true>(bytes, size);
  wire::Summary summary;
  wire::NonFinite& found = summary.non_finite;
  if ((min & most) >= infinity || (max & most) >= infinity) {
    Bits low = most;
    Bits high = least;
    for (size_t done = 0; done < size; done += stretch) {
      Bits nans = 0;
      Bits infinities = 0;
      const size_t count = std::min(stretch, size - done) / sizeof(Bits);
      for (size_t i = 0; i < count; ++i) {
        const Bits bits = wire::load<Bits>(bytes + done + i * sizeof(Bits));
        const Bits magnitude = bits & most;
        const Bits finite = static_cast<Bits>(magnitude - infinity) >> (8 * sizeof bits - 1);
        const Bits for_low = (key(bits) & finite) | (most & ~finite);
        const Bits for_high = (key(bits) & finite) | (least & ~finite);
        nans += magnitude > infinity ? 1 : 0;
        infinities += magnitude == infinity ? 1 : 0;
        low = for_low < low ? for_low : low;
        high = for_high > high ? for_high : high;
      }
      // Another thread may have overwritten them since, hence the bounds.
      const size_t end = done + count * sizeof(Bits);
      for (size_t at = done; nans != 0 && found.first_nan == wire::nowhere && at < end;
           at += sizeof(Bits)) {
        if (magnitude_at(at) > infinity) found.first_nan = start + at;
      }
      for (size_t at = done; infinities != 0 && found.first_infinity == wire::nowhere && at < end;
           at += sizeof(Bits)) {
        if (magnitude_at(at) == infinity) found.first_infinity = start + at;
      }
      if (found.first_nan != wire::nowhere) found.nans += nans;
      if (found.first_infinity != wire::nowhere) found.infinities += infinities;
    }
    if (low > high) return summary;
    min = key(low);
    max = key(high);
  }
  summary.min = value_of(scalar, min);
  summary.max = value_of(scalar, max);
  return summary;
}

__attribute__((flatten)) wire::Summary summary_of(const wire::Layout& layout, wire::Word start,
                                                  const char* bytes, size_t size) {
  if (layout.is_uniform() && is_float(layout.runs[0].scalar)) {
    const wire::Scalar scalar = layout.runs[0].scalar;
    if (size_of(scalar) == 2) return summary_of_floats<int16_t>(scalar, start, bytes, size);
    if (size_of(scalar) == 4) return summary_of_floats<int32_t>(scalar, start, bytes, size);
    if (size_of(scalar) == 8) return summary_of_floats<int64_t>(scalar, start, bytes, size);
  }
  return wire::summarize(layout, start, bytes, size);
}

}  // namespace

constinit const Scanner GPUTAP_SCANNER{digest_of, summary_of};

}  // namespace gputap::inject
