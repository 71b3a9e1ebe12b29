#include "att/waits.h"

namespace gputap::att {

void Waits::analyze(const Wave& wave, const Code& code) {
  retirements_.clear();
  retired_.clear();
  for (Queue& queue : queues_) {
    queue.operations.clear();
    queue.flat_operations.clear();
    queue.is_unordered = false;
  }
  for (const Step& step : wave.steps) {
    const OpTraits& traits = code[step.op].traits;
    if (traits.counter != Counter::none) issue(step.op, traits);
    for (const WaitLimit limit : traits.limits) {
      if (limit.counter == Counter::none) break;
      const size_t first = retired_.size();
      if (limit.counter == Counter::all) {
        for (size_t counter = 0; counter < queues_.size(); ++counter) wait({Counter(counter), 0});
      } else {
        wait(limit);
      }
      if (retired_.size() > first)
        retirements_.push_back({step.op, first, retired_.size() - first});
    }
  }
}

void Waits::issue(OpId op, const OpTraits& traits) {
  Queue& queue = queue_of(traits.counter);
  if (traits.kind == OpKind::flat) {
    queue.flat_operations.push_back(op);
    queue.is_unordered = queue_of(Counter::lds).is_unordered = true;
    return;
  }
  for (int i = 0; i < traits.operations; ++i) queue.operations.push_back(op);
  queue.is_unordered |= traits.kind == OpKind::scalar_memory;
}

void Waits::wait(WaitLimit limit) {
  Queue& queue = queue_of(limit.counter);
  if (limit.count == 0) {
    queue.is_unordered = false;
    for (const Counter counter : {Counter::load, Counter::store}) {
      if (limit.counter != counter && limit.counter != Counter::lds) continue;
      retire(queue_of(counter).flat_operations, 0);
    }
  }
  if (!queue.is_unordered) retire(queue.operations, limit.count);
}

void Waits::retire(std::vector<OpId>& operations, size_t newest_to_keep) {
  if (operations.size() <= newest_to_keep) return;
  const auto kept = operations.end() - newest_to_keep;
  retired_.insert(retired_.end(), operations.begin(), kept);
  operations.erase(operations.begin(), kept);
}

}  // namespace gputap::att
