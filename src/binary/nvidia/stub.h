#pragma once

#include <charconv>
#include <string_view>

namespace gputap::binary::nvidia {

// "plain" for nvcc's host function _Z26__device_stub__Z5plaincPdmcPdm; empty for other symbols.
inline std::string_view kernel_of_stub(std::string_view symbol) {
  constexpr std::string_view marker = "__device_stub__Z";
  const size_t at = symbol.substr(0, marker.size() + 8).find(marker);
  if (at == symbol.npos) return {};
  symbol.remove_prefix(at + marker.size());
  size_t length = 0;
  const char* name = std::from_chars(symbol.data(), symbol.data() + symbol.size(), length).ptr;
  return symbol.substr(name - symbol.data(), length);
}

}  // namespace gputap::binary::nvidia
