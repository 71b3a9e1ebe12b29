// Keeps threads from inspecting the same memory at once, on different queues. Each would see what
// the other's kernel wrote as the work of its own.
#pragma once

#include "wire/values.h"

namespace gputap::inject {

// Waits until no other thread has a claim that overlaps. The wait is bounded, as that thread's
// kernel may be waiting for this one's.
void claim(const void* owner, std::span<const wire::Region> regions);
void release_claims(const void* owner);

}  // namespace gputap::inject
