#pragma once

#include <optional>

#include "binary/code_image.h"
#include "binary/elf_image.h"

namespace gputap::binary::nvidia {

inline constexpr std::string_view names_advice = "build with nvcc -lineinfo or -g";

std::vector<DeviceKernel> cubin_kernels(const ElfImage& cubin);

// The functions of a packed cubin, from the section names at its start, which is all that this
// unpacks. Nothing for any other image.
std::optional<std::vector<std::string>> peek_functions(const CodeImage& image);

}  // namespace gputap::binary::nvidia
