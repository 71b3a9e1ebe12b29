#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace gputap {

// Names and paths need not be UTF-8, and JSON must be.
std::string to_text(const nlohmann::json& json, int indent = -1);
std::string to_text(const nlohmann::ordered_json& json, int indent = -1);

}  // namespace gputap
