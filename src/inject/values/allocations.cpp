#include "inject/values/allocations.h"

#include "inject/core/containers.h"

namespace gputap::inject {
namespace {

constinit pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
constinit Array<Allocation> allocations;  // By address.

Allocation* first_from(Word start) {
  return std::partition_point(allocations.begin(), allocations.end(),
                              [start](const Allocation& each) { return each.start < start; });
}

void erase(Word start, Word size) {
  Allocation* end = std::copy(first_from(start + size), allocations.end(), first_from(start));
  allocations.resize(end - allocations.begin());
}

bool joined(const Allocation& low, const Allocation& high) {
  return low.joins_neighbours && high.joins_neighbours && low.start + low.size == high.start;
}

}  // namespace

void memory_allocated(const Allocation& allocation) {
  if (!inspecting() || allocation.start == 0) return;
  const Lock lock(mutex);
  erase(allocation.start, allocation.size);
  const size_t index = first_from(allocation.start) - allocations.begin();
  if (!allocations.append(allocation)) return;
  std::rotate(allocations.begin() + index, allocations.end() - 1, allocations.end());
}

void memory_freed(Word start, Word size) {
  if (!inspecting()) return;
  const Lock lock(mutex);
  erase(start, size);
}

Allocation allocation_at(Word address) {
  const Lock lock(mutex);
  const Allocation* after = first_from(address + 1);
  if (after == allocations.begin() || address - after[-1].start >= after[-1].size) return {};
  const Allocation* first = after - 1;
  const Allocation* last = first;
  while (first != allocations.begin() && joined(first[-1], *first)) --first;
  while (last + 1 != allocations.end() && joined(*last, last[1])) ++last;
  return {first->start, last->start + last->size - first->start, false, first->is_unified};
}

Allocation allocated_span() {
  const Lock lock(mutex);
  if (allocations.size() == 0) return {};
  const Allocation& last = allocations.end()[-1];
  return {allocations[0].start, last.start + last.size - allocations[0].start};
}

}  // namespace gputap::inject
