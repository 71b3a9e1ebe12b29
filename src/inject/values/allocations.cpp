#include "inject/values/allocations.h"

#include <search.h>

#include "inject/core/containers.h"
#include "inject/hazards/prepared.h"

namespace gputap::inject {
namespace {

constinit pthread_mutex_t allocations_mutex = PTHREAD_MUTEX_INITIALIZER;
constinit void* tree = nullptr;  // Of allocations, no two of which overlap.
constinit Word lowest = UINT64_MAX;
constinit Word highest = 0;

Word end_of(const Allocation& allocation) { return allocation.start + allocation.size; }

// Those that overlap count as equal.
int compare(const void* first, const void* second) {
  const auto& a = *static_cast<const Allocation*>(first);
  const auto& b = *static_cast<const Allocation*>(second);
  return static_cast<int>(a.start >= end_of(b)) - static_cast<int>(b.start >= end_of(a));
}

Allocation* any_within(const Allocation& range, void*& root = tree) {
  void* node = tfind(&range, &root, compare);
  return node != nullptr ? *static_cast<Allocation**>(node) : nullptr;
}

void erase(const Allocation& range, void*& root = tree) {
  while (Allocation* found = any_within(range, root)) {
    tdelete(found, &root, compare);
    std::free(found);
  }
}

void insert(const Allocation& allocation, void*& root) {
  const KeepErrno keep_errno;
  erase(allocation, root);
  auto* copy = make<Allocation>(allocation);
  if (copy != nullptr && tsearch(copy, &root, compare) == nullptr) std::free(copy);
}

const Allocation* joined_at(const Allocation& piece, Word address) {
  const Allocation* neighbour = piece.joins_neighbours ? any_within({address, 1}) : nullptr;
  return neighbour != nullptr && neighbour->joins_neighbours ? neighbour : nullptr;
}

}  // namespace

void memory_allocated(const Allocation& allocation) {
  if (!inspecting() || allocation.start == 0 || end_of(allocation) <= allocation.start) return;
  const Lock lock(allocations_mutex);
  insert(allocation, tree);
  lowest = std::min(lowest, allocation.start);
  highest = std::max(highest, end_of(allocation));
}

void memory_freed(Word start, Word size) {
  if (!inspecting()) return;
  forget_prepared(reinterpret_cast<void*>(start));
  const Lock lock(allocations_mutex);
  const Word end = start + size;
  if (const Allocation* around = any_within({start, 1}); around != nullptr && around->start < start)
    start = end_of(*around);
  if (start < end) erase({start, end - start});
}

Allocation allocation_at(Word address) {
  const Lock lock(allocations_mutex);
  // Arguments of every type are tried, and most are no addresses.
  const Allocation* first =
      address >= lowest && address < highest ? any_within({address, 1}) : nullptr;
  if (first == nullptr) return {};
  const Allocation* last = first;
  while (const Allocation* below = joined_at(*first, first->start - 1)) first = below;
  while (const Allocation* above = joined_at(*last, end_of(*last))) last = above;
  return {first->start, end_of(*last) - first->start, false, first->is_unified, first->is_on_host};
}

Allocation allocated_span() {
  const Lock lock(allocations_mutex);
  return tree != nullptr ? Allocation{lowest, highest - lowest} : Allocation{};
}

void pool_block_allocated(const Allocation& block, bool on_host) {
  if (!on_host) prepare_pool_block(block);
  const Lock lock(process.pool_blocks_lock);
  insert(block, process.pool_blocks);
}

void pool_block_freed(Word start, bool /*on_host*/) {
  const Lock lock(process.pool_blocks_lock);
  erase({start, 1}, process.pool_blocks);
}

void pool_block_holds(const Allocation& tensor, const wire::Layout& layout) {
  const Lock lock(process.pool_blocks_lock);
  Allocation* block = any_within({tensor.start, 1}, process.pool_blocks);
  if (block == nullptr || block->start != tensor.start) return;
  block->layout = layout;
  block->used = std::min(block->size, tensor.size);
}

Allocation pool_block_at(Word address) {
  const Lock lock(process.pool_blocks_lock);
  const Allocation* block =
      address != UINT64_MAX ? any_within({address, 1}, process.pool_blocks) : nullptr;
  return block != nullptr ? *block : Allocation{};
}

Allocation pool_part_at(Word address, const Allocation& pool) {
  const Lock lock(process.pool_blocks_lock);
  if (any_within(pool, process.pool_blocks) == nullptr) return {};
  Allocation gap{address, end_of(pool) - address};
  while (const Allocation* block = any_within(gap, process.pool_blocks)) {
    if (block->start <= address) return *block;
    gap.size = block->start - address;
  }
  return gap;
}

}  // namespace gputap::inject
