#pragma once

#include <fmt/core.h>

#include <cstdio>

#include "support/json.h"

namespace gputap::cli {

// Flushed, so that a message that follows on standard error comes after it.
inline void print(std::string_view text) {
  fmt::print("{}", text);
  std::fflush(stdout);
}

inline void print_json(const nlohmann::ordered_json& json) { print(to_text(json, 2) + '\n'); }

}  // namespace gputap::cli
