#pragma once

#include "binary/listing.h"

namespace gputap::present {

std::string kernels_text(const binary::KernelList& listing);
// As text, a kernel a line: a tree for each of a library's kernels would be slow.
std::string kernels_json(const binary::KernelList& listing);

}  // namespace gputap::present
