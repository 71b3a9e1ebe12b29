// The loops that touch every byte. Each is built for two instruction sets, and takes the best.
#pragma once

#include "wire/values.h"

namespace gputap::inject {

struct Scanner {
  wire::Digest (*digest)(const void* bytes, size_t size);
  wire::Summary (*summarize)(const wire::Layout& layout, wire::Word start, const char* bytes,
                             size_t size);
};

extern constinit const Scanner baseline_scanner;
extern constinit const Scanner avx2_scanner;

inline const Scanner& scanner() {
  return __builtin_cpu_supports("avx2") ? avx2_scanner : baseline_scanner;
}

}  // namespace gputap::inject
