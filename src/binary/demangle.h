#pragma once

#include <string>
#include <string_view>

namespace gputap::binary {

// Both return `symbol` itself if it is not mangled, or is too long to read.
// "blas::saxpy<float>", with no return type or parameters.
std::string demangled_name(std::string_view symbol);
// "void blas::saxpy<float>(int, float*)".
std::string demangled_declaration(std::string_view symbol);

}  // namespace gputap::binary
