#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace gputap {

// Names and paths need not be UTF-8, and JSON must be.
template <typename Json>
std::string to_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace gputap
