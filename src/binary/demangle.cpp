#include "binary/demangle.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include <stdexcept>

namespace gputap::binary {
namespace {

// The C++ library's demangler refuses symbols over 1024 characters, which CUTLASS and PyTorch
// exceed. These limits bound the stack, and the text that back references can multiply.
constexpr size_t max_symbol_size = 16 << 10;
constexpr size_t max_text_size = 1 << 20;

void append(const char* piece, size_t size, void* destination) {
  auto& text = *static_cast<std::string*>(destination);
  if (text.size() > max_text_size) throw std::length_error("demangled name");
  text.append(piece, size);
}

std::string demangle(std::string_view view, int options) {
  std::string symbol(view);
  if (!symbol.starts_with("_Z") || symbol.size() > max_symbol_size) return symbol;
  try {
    std::string text;
    options |= DMGL_NO_RECURSE_LIMIT;
    return cplus_demangle_v3_callback(symbol.c_str(), options, append, &text) != 0 ? text : symbol;
  } catch (const std::length_error&) {
    return symbol;
  }
}

}  // namespace

std::string demangled_name(std::string_view symbol) { return demangle(symbol, DMGL_ANSI); }

std::string demangled_declaration(std::string_view symbol) {
  return demangle(symbol, DMGL_ANSI | DMGL_PARAMS);
}

}  // namespace gputap::binary
