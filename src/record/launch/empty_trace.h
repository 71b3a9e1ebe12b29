#pragma once

#include "record/launch/run.h"

namespace gputap::record {

// Empty if anything was.
std::string why_nothing_was_recorded(const Recorded& recorded);

}  // namespace gputap::record
