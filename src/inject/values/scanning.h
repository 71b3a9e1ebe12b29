// The loops that touch every byte. Each is built for three instruction sets, and takes the best.
#pragma once

#include "wire/values.h"

namespace gputap::inject {

inline double value_of(wire::Scalar scalar, wire::Word bits) {
  return read_scalar(scalar, reinterpret_cast<const char*>(&bits));
}

struct Scanner {
  wire::Digest (*digest)(const void* bytes, size_t size);
  wire::Summary (*summarize)(const wire::Layout& layout, wire::Word start, const char* bytes,
                             size_t size);
};

extern constinit const Scanner baseline_scanner;
extern constinit const Scanner avx2_scanner;
extern constinit const Scanner avx512_scanner;

inline const Scanner& scanner() {
  if (__builtin_cpu_supports("avx512bw")) return avx512_scanner;
  return __builtin_cpu_supports("avx2") ? avx2_scanner : baseline_scanner;
}

}  // namespace gputap::inject
