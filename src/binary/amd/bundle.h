#pragma once

#include "binary/code_image.h"

namespace gputap::binary::amd {

inline constexpr const char* bundle_section = ".hip_fatbin";

bool is_bundle(std::string_view bytes);

// The entries of one offload bundle, or of several in a row. A compressed bundle is one image.
std::vector<CodeImage> bundle_images(std::string_view bytes);

}  // namespace gputap::binary::amd
