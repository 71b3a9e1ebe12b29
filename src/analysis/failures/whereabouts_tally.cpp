#include "analysis/failures/whereabouts_tally.h"

#include "model/adapters/collective_rules.h"
#include "support/sorting.h"

namespace gputap::analysis {

WhereaboutsTally::WhereaboutsTally(model::Playback& playback)
    : playback_(playback),
      may_be_blocked_(!playback.integrity().is_complete() || playback.integrity().has_failed()),
      until_ns_(playback.known_until()) {
  if (may_be_blocked_) playback.follow_order();
}

bool WhereaboutsTally::wants(const apigen::Function& function) const {
  // A rank that ended well may be the one that the others wait for.
  return may_be_blocked_ || (playback_.info().rank && model::collective_rule(function).step !=
                                                          model::CollectiveRule::Step::none);
}

const model::CollectiveRule& WhereaboutsTally::rule_for(const model::Call& call) {
  auto found = rules_.find(call.entry.type);
  if (found == rules_.end())
    found = rules_.emplace(call.entry.type, model::collective_rule(*call.function)).first;
  return found->second;
}

void WhereaboutsTally::add_call(const model::Call& call) {
  if (call.end >= last_.end && (call.site != 0 || last_.site == 0))
    last_ = {call.function, call.site, call.end};
  model::Collective collective;
  // The built-in APIs have no collectives, and make most of the calls.
  if (wire::api_of(call.entry.type) > wire::last_built_in_api)
    collective = collectives_.follow(rule_for(call), call);
  if (!may_be_blocked_) return;
  if (playback_.ordering().order().command || pending_.has_commands()) pending_.add_call(call);
  if (collective) pending_.attribute(call, collective);
  if (!call.returned) return add_open_call(call, collective);
  // A call that was left by longjmp or an exception, from inside this one.
  if (!open_calls_.empty()) open_calls_.erase(call.thread);
}

// A thread's open calls come innermost first.
void WhereaboutsTally::add_open_call(const model::Call& call, const model::Collective& collective) {
  const model::Order& order = playback_.ordering().order();
  OpenCall innermost{call.function, call.site, call.start, order.host_waits};
  // An enqueue blocks when the queue is full, or while its data is looked at.
  if (innermost.waits.empty() && order.command) {
    innermost.waits = {
        {order.command, playback_.ordering().queue(order.command.queue).traits.is_in_order}};
  }
  OpenCall& open = open_calls_.try_emplace(call.thread, innermost).first->second;
  if (open.start < call.start) open = innermost;
  if (!open.collective) open.collective = collective;
  if (open.site == 0) open.site = call.site;
}

std::vector<Blocked> WhereaboutsTally::blocked_threads() {
  // A trace that breaks off is whole up to its last checkpoint. Calls just before that say nothing.
  constexpr int64_t least_if_cut_ns = 1'000'000'000;
  const trace::Integrity integrity = playback_.integrity();
  std::vector<Blocked> all;
  if (integrity.lost_calls != 0 || integrity.damaged_chunks != 0) return all;
  pending_.settle();
  for (const auto& [thread, open] : open_calls_) {
    const int64_t ns = std::max<int64_t>(until_ns_ - open.start, 0);
    if (integrity.cut && ns < least_if_cut_ns) continue;
    Blocked blocked{open.function->name, playback_.site(open.site).text, thread, ns,
                    pending_.chain(open.waits, until_ns_)};
    if (open.collective && blocked.waits_for.empty())
      blocked.waits_for.push_back(awaited_collective(playback_, open.collective));
    all.push_back(std::move(blocked));
  }
  sort_largest_first(all, [](const Blocked& blocked) { return blocked.ns; });
  return all;
}

Whereabouts WhereaboutsTally::result() {
  if (!playback_.integrity().cut) until_ns_ = std::max(until_ns_, playback_.now());
  Whereabouts result{.blocked = blocked_threads(), .until_ns = until_ns_};
  if (last_.function != nullptr) {
    result.last_call = {last_.function->name, playback_.site(last_.site).text};
    result.last_call_ns = last_.end;
  }
  for (const auto& group : collectives_.groups()) {
    if (group->key.empty()) continue;
    GroupProgress progress{group->is_world, group->size, group->count};
    for (const auto& [function, site] : group->latest)
      progress.latest.push_back({function->name, playback_.site(site).text});
    result.groups[group->key] = std::move(progress);
  }
  return result;
}

}  // namespace gputap::analysis
