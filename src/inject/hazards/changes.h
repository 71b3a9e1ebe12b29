// What a launch did to some bytes, from copies of them before and after it.
#pragma once

#include "wire/hazards.h"

namespace gputap::inject {

struct Copies {
  const char* before;
  const char* after;
  wire::Word size;
  wire::Word start;  // What the results call the first byte.
};

// Returns how many of `runs` it filled. The last takes in what does not fit.
size_t find_changes(const Copies& copies, std::span<wire::ByteRun> runs);

// The strongest sign of poison in what changed. An element starts at the first byte.
wire::Taint find_taint(const Copies& copies, const wire::Layout& layout);

}  // namespace gputap::inject
