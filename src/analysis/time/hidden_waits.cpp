#include "analysis/time/hidden_waits.h"

namespace gputap::analysis {

bool HiddenWaits::add(const model::Call& call, bool waits) {
  const bool uploads = !call.work.empty() && call.work[0].kind == model::Work::to_device;
  if (!waits && !uploads) return false;
  // Other scopes, such as compiled regions and autograd functions, run code that may wait openly.
  if (call.op == nullptr || !call.op->is_dispatched()) return false;
  // `model.to(device)` waits for each parameter's upload, which fetches nothing.
  if (uploads) last_uploads_[call.thread] = call.op->number;
  if (last_uploads_[call.thread] == call.op->number) return false;
  const model::Operator& op = call.op->outermost_at_site();
  Waits& at_site = by_site_[call.site];
  at_site.label = op.label;
  at_site.count += std::exchange(last_waits_[call.thread], op.number) != op.number ? 1 : 0;
  return true;
}

void HiddenWaits::add_counts(Evidence& evidence, model::Playback& playback) const {
  // Setting up a model waits once at each of many lines, and in each rank.
  constexpr uint64_t least_hidden_waits = 5;
  std::map<NamedBlame, uint64_t> counts;
  for (const auto& [site, waits] : by_site_)
    counts[{Cause::hidden_synchronization, waits.label->name, playback.site(site).text}] +=
        waits.count;
  for (const auto& [blame, count] : counts) {
    if (count >= least_hidden_waits) evidence.costs[blame].count += count;
  }
}

}  // namespace gputap::analysis
