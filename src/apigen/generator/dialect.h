// How generated code records: in C++ inside libgputap.so, or in C through wire/tracer.h.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gputap::apigen {

struct Dialect {
  // Names of functions.
  const char* word;
  const char* own_bytes;
  const char* bytes;
  const char* text;
  const char* pairs;
  // Expressions.
  const char* no_blob;
  const char* site;
  const char* failure_site;
  std::string (*record)(uint32_t type, const std::vector<std::string>& words,
                        const std::vector<std::string>& blobs);
};

extern const Dialect cpp_dialect;
extern const Dialect c_dialect;

}  // namespace gputap::apigen
