// What each fuzz target shares.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "support/file.h"

namespace gputap::fuzz {

// Each target defines this. Error is the right answer to bad input; any other exception is a fault.
void read_input(std::string_view input);

// An empty folder, the same each time.
const std::filesystem::path& fresh_folder();
std::filesystem::path as_file(std::string_view input);

// Parts lie between separators, so that a mutation that changes one's length spoils no other.
inline constexpr std::string_view separator = "\n<>\n";
std::vector<std::string_view> parts_of(std::string_view input);

// Removes a value from the front of `bytes`, with zeros for what they lack.
template <typename Value>
Value take(std::string_view& bytes) {
  Value value{};
  std::memset(static_cast<void*>(&value), 0, sizeof value);
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&value), sizeof value));
  return value;
}

}  // namespace gputap::fuzz
