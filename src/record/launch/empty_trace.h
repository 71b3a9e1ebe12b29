#pragma once

#include "record/launch/run.h"

namespace gputap::record {

// With what would have kept gputap from seeing one.
std::string why_no_call_was_seen(const Recorded& recorded);

// Empty if anything was.
std::string why_nothing_was_recorded(const Recorded& recorded);

}  // namespace gputap::record
