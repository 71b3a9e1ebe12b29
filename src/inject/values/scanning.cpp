// CMake compiles this twice, and names each result through GPUTAP_SCANNER. All is flattened into
// the two functions, so that no shared inline function is emitted with the wider instructions.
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

__attribute__((flatten)) wire::Summary summary_of(const wire::Layout& layout, wire::Word start,
                                                  const char* bytes, size_t size) {
  return wire::summarize(layout, start, bytes, size);
}

}  // namespace

constinit const Scanner GPUTAP_SCANNER{digest_of, summary_of};

}  // namespace gputap::inject
