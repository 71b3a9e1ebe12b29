#include "att/waits.h"

namespace gputap::att {

void Waits::analyze(const Wave& wave, const Code& code) {
  retirements_.clear();
  retired_.clear();
  const auto reset = [](Queue& queue) {
    queue.operations.clear();
    queue.done = 0;
    queue.is_ordered = true;
  };
  for (Queue& queue : queues_) reset(queue);
  reset(flat_loads_);
  reset(flat_stores_);
  for (const Step& step : wave.steps) {
    const OpTraits& traits = code[step.op].traits;
    if (traits.role != MemoryRole::none) issue(step.op, traits);
  }
}

void Waits::issue(OpId op, const OpTraits& traits) {
  switch (traits.role) {
    case MemoryRole::none: return;
    case MemoryRole::unordered: queue(traits.counter).is_ordered = false; [[fallthrough]];
    case MemoryRole::ordered: return queue(traits.counter).operations.push_back(op);
    case MemoryRole::ordered_twice:
      queue(traits.counter).operations.push_back(op);
      return queue(traits.counter).operations.push_back(op);
    case MemoryRole::flat:
      queue(traits.counter).is_ordered = queue(Counter::lds).is_ordered = false;
      return (traits.counter == Counter::store ? flat_stores_ : flat_loads_)
          .operations.push_back(op);
    case MemoryRole::wait:
      for (const WaitLimit& wait : traits.waits) {
        if (wait.counter == Counter::none) return;
        retire(wait.counter, wait.limit);
        close_retirement(op);
      }
      return;
    case MemoryRole::wait_for_all:
      for (size_t counter = 0; counter < counter_count; ++counter) retire(Counter(counter), 0);
      return close_retirement(op);
  }
}

// Operations that can finish in any order are known to be done only once none is left.
void Waits::retire(Counter counter, size_t limit) {
  Queue& waited = queue(counter);
  waited.is_ordered |= limit == 0;
  if (!waited.is_ordered) return;
  if (counter == Counter::load || counter == Counter::lds) retire(flat_loads_, 0);
  if (counter == Counter::store || counter == Counter::lds) retire(flat_stores_, 0);
  retire(waited, limit);
}

void Waits::retire(Queue& queue, size_t limit) {
  while (queue.operations.size() - queue.done > limit) {
    retired_.push_back(queue.operations[queue.done++]);
  }
}

void Waits::close_retirement(OpId wait) {
  const size_t first =
      retirements_.empty() ? 0 : retirements_.back().first + retirements_.back().count;
  if (retired_.size() > first) retirements_.push_back({wait, first, retired_.size() - first});
}

}  // namespace gputap::att
