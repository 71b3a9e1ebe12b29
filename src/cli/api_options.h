#pragma once

#include "apigen/request.h"
#include "cli/verb.h"

namespace gputap::cli {

// -I, -D, --pkg-config, --functions, --skip and --overlay, for `run --api` and `shim`.
void add_header_options(std::vector<Option>& options, apigen::Request& request);

}  // namespace gputap::cli
