#include "analysis/failures/failure_tally.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/value_text.h"

namespace gputap::analysis {

void FailureTally::add_call(const model::Call& call) {
  constexpr size_t max_in_flight = 1024;
  if (!call.returned) {
    if (unreturned_.size() == max_in_flight) unreturned_.pop_front();
    unreturned_.push_back({call.function->name, playback_.site(call.site).text, call.thread});
    return;
  }
  PlaceTotals& totals = failures_[{call.function, call.status(), call.site}];
  if (totals.count++ == 0) totals.first = model::error_text(playback_, call);
  totals.worst.keep_heavier({call.start, call.end, 0});
}

void FailureTally::add_unfinished(const model::DeviceWork& launch) {
  InFlight& item = unfinished_[launch.kernel];
  if (item.launches++ == 0)
    item = {launch.kernel->name(), playback_.site(launch.site).text, 0, launch.launch, 1};
}

// Where the trace has holes, a missing return or release says nothing about the program.
std::vector<InFlight> FailureTally::in_flight() const {
  const trace::Integrity integrity = playback_.integrity();
  if (!integrity.is_whole() || integrity.is_complete()) return {};
  std::vector<InFlight> items(unreturned_.begin(), unreturned_.end());
  for (const auto& [kernel, item] : unfinished_) items.push_back(item);
  std::ranges::stable_sort(items, {}, &InFlight::launch);
  return items;
}

void FailureTally::add_to(Places& failures, Places& unreleased) {
  for (const auto& [key, totals] : failures_)
    failures[{key.function->name, totals.first, playback_.site(key.site).text}].merge(totals,
                                                                                      process_);
  if (!playback_.integrity().is_complete()) return;

  const model::Objects& objects = playback_.objects();
  std::map<PlaceKey, std::pair<PlaceTotals, const model::Object*>> groups;
  objects.for_each_unreleased([&](const model::Object& object) {
    auto& [group, first] = groups[{object.creator, object.kind, object.site}];
    ++group.count;
    group.bytes += object.bytes;
    if (first == nullptr || object.id < first->id) first = &object;
  });
  for (auto& [key, entry] : groups) {
    auto& [group, first] = entry;
    group.first = fmt::format("{}#{}", objects.prefix(*first), first->id);
    unreleased[{key.function->name, objects.prefix(*first), playback_.site(key.site).text}].merge(
        group, process_);
  }
}

}  // namespace gputap::analysis
