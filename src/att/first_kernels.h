#pragma once

#include <set>
#include <string>

#include "att/decode/decoder.h"
#include "att/inputs.h"

namespace gputap::att {

// The symbols of the kernels that a dispatch starts with, from as little of it as will do.
// Empty if they cannot be told; decoding the whole dispatch says why.
std::set<std::string> first_kernels(const EngineStreams& streams, Code& code,
                                    const Decoder& decoder);

}  // namespace gputap::att
