#pragma once

#include "binary/code_image.h"
#include "binary/elf_image.h"

namespace gputap::binary::amd {

// Reads code objects of version 3 and later. Arguments that the runtime adds are left out.
std::vector<DeviceKernel> code_object_kernels(const ElfImage& code);

}  // namespace gputap::binary::amd
