#pragma once

#include "binary/code_image.h"

namespace gputap::binary::nvidia {

bool is_ptx(std::string_view text);

// The offsets are those that ptxas gives for the text's own .target.
std::vector<DeviceKernel> ptx_kernels(std::string_view text);

}  // namespace gputap::binary::nvidia
