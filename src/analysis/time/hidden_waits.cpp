#include "analysis/time/hidden_waits.h"

namespace gputap::analysis {

bool HiddenWaits::add(const model::Call& call) {
  // Other scopes, such as compiled regions and autograd functions, run code that may wait openly.
  if (call.op == nullptr || !call.op->is_dispatched()) return false;
  const model::Operator& op = call.op->outermost_at_site();
  Waits& waits = by_site_[call.site];
  waits.label = op.label;
  waits.count += std::exchange(last_operators_[call.thread], op.number) != op.number ? 1 : 0;
  return true;
}

void HiddenWaits::add_counts(Evidence& evidence, model::Playback& playback) const {
  std::map<NamedBlame, uint64_t> counts;
  for (const auto& [site, waits] : by_site_)
    counts[{Cause::hidden_synchronization, waits.label->name, playback.site(site).text}] +=
        waits.count;
  for (const auto& [blame, count] : counts) evidence.costs[blame].count += count;
}

}  // namespace gputap::analysis
