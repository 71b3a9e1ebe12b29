// The memory that kernels can reach by address. It is followed only while values are inspected.
#pragma once

#include "inject/core/writer.h"
#include "wire/elements.h"

namespace gputap::inject {

inline bool inspecting() { return process.inspects; }

struct Allocation {
  Word start = 0;
  Word size = 0;
  // A piece of mapped virtual memory, which one array may share with its neighbours.
  bool joins_neighbours = false;
  bool is_unified = false;  // OpenCL's second kind of shared memory, which has calls of its own.
  bool is_on_host = false;  // Pinned.
  // Of a block that was made for a tensor: its type, and how many of its bytes it takes.
  wire::Layout layout{};
  Word used = 0;
};

void memory_allocated(const Allocation& allocation);
// With a size, all that starts within it.
void memory_freed(Word start, Word size = 1);

// Of size zero if there is none.
Allocation allocation_at(Word address);
// Asks a driver about an address that no tracked call allocated, with the same result.
using FindAllocation = Allocation (*)(Word address);
// From the lowest address that is allocated to the highest.
Allocation allocated_span();

// The blocks that a framework's pool has handed out, each one tensor's storage. A device's lie
// inside allocations. A block is announced before its first use, and freed before its next.
void pool_block_allocated(const Allocation& block, bool on_host);
void pool_block_freed(Word start, bool on_host);
void pool_block_holds(const Allocation& tensor, const wire::Layout& layout);
// Of size zero if there is none.
Allocation pool_block_at(Word address);
// The same or, in a pool's free memory, what lies from the address to the next block. Of size zero
// if `pool` has no block at all.
Allocation pool_part_at(Word address, const Allocation& pool);

}  // namespace gputap::inject
