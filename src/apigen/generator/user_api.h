// A user's API: its headers, parsed, and the functions to wrap.
#pragma once

#include <memory>

#include "apigen/generator/header.h"
#include "apigen/generator/lookup.h"
#include "apigen/shared_object.h"

namespace gputap::apigen {

struct Chosen {
  CXCursor cursor;
  std::string symbol;
};

struct UserApi {
  explicit UserApi(const Request& request);

  Inputs inputs;
  std::unique_ptr<Header> header;
  bool is_cpp = false;  // The headers parse only as C++.
  std::optional<Linkage> library;
  std::vector<Chosen> functions;  // In the headers' order.
  std::vector<std::string> notes;
};

// The overlay's defines as lines of source.
std::string define_lines(const Overlay& overlay);

}  // namespace gputap::apigen
