#include "analysis/time/tally.h"

#include <fmt/format.h>

#include "model/value_text.h"

namespace gputap::analysis {
namespace {

using model::Call;
using model::DeviceWork;

constexpr size_t max_in_flight = 1024;
// What recording adds to a call, and to timing a command; docs/performance.md has the method.
constexpr int64_t own_call_ns = 30;
constexpr int64_t own_command_ns = 1000;

void merge(PlaceTotals& into, PlaceTotals from, size_t process) {
  from.worst.process = process;
  into.worst.keep_heavier(from.worst);
  into = {into.count + from.count, into.total_ns + from.total_ns, into.bytes + from.bytes,
          into.count != 0 ? into.first : from.first, into.worst};
}

}  // namespace

void Tally::on_call(const Call& call) {
  const uint32_t api = wire::api_of(call.entry.type);
  if (api >= functions_.size()) functions_.resize(api + 1);
  if (functions_[api].empty()) functions_[api].resize(call.api->functions.size());
  FunctionTally& tally = functions_[api][wire::function_of(call.entry.type)];
  if (tally.function == nullptr)
    tally = {call.function, {}, model::role_of(*call.api, *call.function)};
  ++tally.totals.count;
  tally.totals.errors += call.failed ? 1 : 0;
  tally.totals.total_ns += call.end - call.start;
  first_ns_ = std::min(first_ns_, call.start);
  last_ns_ = std::max(last_ns_, call.end);
  if (!call.work.empty()) count_work(call, tally.role);
  if (tally.role.kind != model::CallRole::Kind::other) count_delay(call, tally.role);
  if (call.failed || !call.returned || call.function->builds != apigen::none) count_rarities(call);
}

void Tally::on_marker(const model::Marker& marker) {
  using Kind = model::Marker::Kind;
  first_ns_ = std::min(first_ns_, marker.time);
  last_ns_ = std::max(last_ns_, marker.time);
  if (marker.kind == Kind::mark) ++marks_;
  if (marker.kind == Kind::end || marker.kind == Kind::unfinished)
    ranges_.add_range(marker, last_ns_);
}

void Tally::count_work(const Call& call, const model::CallRole& role) {
  ++work_count_;
  repeats_.add_work(call);
  for (const DeviceWork& work : call.work) {
    if (work.timed) {
      DeviceUse& use = devices_[work.device];
      // While the host waits for a transfer, the device has nothing to compute.
      if (!role.blocks_on(call, work))
        use.add(call, work, work.kernel != nullptr && !kernels_.contains(work.kernel));
    }
    if (work.kind == model::Work::graph) {
      graphs_.add({1, work.duration()});
      if (!call.ranges.empty()) ranges_.add_work(call.ranges, work, by_range_);
      continue;
    }
    if (work.kind != model::Work::kernel) {
      TransferTotals& totals = transfers_[work.kind];
      ++totals.count;
      totals.bytes += work.bytes;
      totals.timed_bytes += work.timed ? work.bytes : 0;
      totals.device_ns += work.duration();
      continue;
    }
    if (!call.ranges.empty()) ranges_.add_work(call.ranges, work, by_range_);
    KernelTally& tally = kernels_[work.kernel];
    ++tally.totals.launches;
    if (work.timed) tally.totals.device_ns.add(work.duration());
    if (call.failed) {
      ++tally.totals.failed;
    } else if (!work.ended && tally.unfinished.launches++ == 0) {
      tally.unfinished.launch = work.launch;
      tally.unfinished_site = call.site;
    }
  }
}

void Tally::count_delay(const Call& call, const model::CallRole& role) {
  using Kind = model::CallRole::Kind;
  const bool blocks = !call.work.empty() && role.blocks_on(call, call.work[0]);
  switch (role.kind) {
    case Kind::build: idle_.add_call(call, Cause::builds); break;
    case Kind::wait: idle_.add_call(call, Cause::synchronization); break;
    case Kind::allocation: idle_.add_call(call, Cause::allocation); break;
    case Kind::mpi: idle_.add_call(call, Cause::mpi); break;
    default: idle_.add_call(call, blocks ? Cause::blocking_transfers : Cause::launch_overhead);
  }
  if (++delay_count_ % 1024 != 0) return;
  const int64_t settled = playback_.earliest_open_call(call.end);
  int64_t explained = settled;
  for (auto& [device, use] : devices_) {
    use.settle(settled, idle_);
    explained = std::min(explained, use.explained_until());
  }
  idle_.forget_calls_before(explained);
}

void Tally::add_evidence(Evidence& evidence, uint64_t calls) {
  for (const auto* costs : {&idle_.costs(), &repeats_.costs()}) {
    for (auto [blame, cost] : *costs) {
      cost.worst.process = process_;
      evidence
          .costs[{blame.cause, blame.function != nullptr ? blame.function->name : "",
                  site_text(blame.site), blame.is_before_site}]
          .add(cost);
    }
  }
  evidence.own_ns += calls * own_call_ns + work_count_ * own_command_ns;
  evidence.elapsed_ns += last_ns_ > first_ns_ ? last_ns_ - first_ns_ : 0;
}

void Tally::count_rarities(const Call& call) {
  if (!call.returned) {
    if (unreturned_.size() == max_in_flight) unreturned_.erase(unreturned_.begin());
    unreturned_.push_back({call.function->name, site_text(call.site), call.thread});
  }
  if (call.failed) {
    PlaceTotals& totals = failures_[{call.function, call.status(), call.site}];
    if (totals.count++ == 0) totals.first = model::error_text(playback_, call);
    totals.worst.keep_heavier({call.start, call.end, 0});
  }
  if (call.function->builds != apigen::none) {
    repeats_.add_build(call, playback_.catalog());
    PlaceTotals& totals = builds_[{call.function, 0, call.site}];
    if (totals.count++ == 0)
      totals.first = model::subject_text(playback_, call, call.function->builds);
    totals.total_ns += call.end - call.start;
    totals.worst.keep_heavier({call.start, call.end, call.end - call.start});
  }
}

void Tally::add_unreleased(Totals& totals) {
  const model::Objects& objects = playback_.objects();
  std::map<Where, std::pair<PlaceTotals, const model::Object*>> groups;
  objects.for_each_unreleased([&](const model::Object& object) {
    auto& [group, first] = groups[{object.creator, object.kind, object.site}];
    ++group.count;
    group.bytes += object.bytes;
    if (first == nullptr || object.id < first->id) first = &object;
  });
  for (auto& [where, entry] : groups) {
    auto& [group, first] = entry;
    group.first = fmt::format("{}#{}", objects.prefix(*first), first->id);
    merge(totals.unreleased[{where.function->name, objects.prefix(*first), site_text(where.site)}],
          group, process_);
  }
}

ProcessReport Tally::add_to(Totals& totals) {
  ProcessReport process{
      playback_.info(),           playback_.integrity(), 0, playback_.objects().peak_bytes(), {},
      playback_.catalog().notices};
  for (const auto& api : functions_) {
    for (const auto& [function, tally, role] : api) {
      if (function == nullptr) continue;
      CallTotals& all = totals.calls[function->name];
      all = {all.count + tally.count, all.errors + tally.errors, all.total_ns + tally.total_ns};
      process.calls += tally.count;
    }
  }
  process.load = graphs_;
  process.last_ns = std::max<int64_t>(last_ns_, 0);
  std::vector<InFlight> unfinished;
  for (auto& [kernel, tally] : kernels_) {
    KernelTotals& all = totals.kernels[kernel->name()];
    all.launches += tally.totals.launches;
    all.failed += tally.totals.failed;
    process.load.add({tally.totals.launches, static_cast<int64_t>(tally.totals.device_ns.total())});
    all.device_ns.merge(tally.totals.device_ns);
    if (tally.unfinished.launches == 0) continue;
    unfinished.push_back({kernel->name(), site_text(tally.unfinished_site), 0,
                          tally.unfinished.launch, tally.unfinished.launches});
  }
  for (const auto& [kind, tally] : transfers_) {
    TransferTotals& all = totals.transfers[kind];
    all = {all.count + tally.count, all.bytes + tally.bytes, all.timed_bytes + tally.timed_bytes,
           all.device_ns + tally.device_ns};
  }
  for (auto& [device, use] : devices_) {
    use.settle(INT64_MAX, idle_);
    DeviceTime time = use.time();
    for (Moment& worst : time.worst_by_cause) worst.process = process_;
    totals.devices[playback_.catalog().devices[device]].merge(time);
  }
  for (const auto& [where, tally] : builds_) {
    merge(totals.builds[{where.function->name, "", site_text(where.site)}], tally, process_);
  }
  for (const auto& [where, tally] : failures_) {
    merge(totals.failures[{where.function->name, tally.first, site_text(where.site)}], tally,
          process_);
  }
  add_evidence(totals.evidence, process.calls);
  totals.ranges.merge(ranges_);
  totals.graphs.add(graphs_);
  totals.marks += marks_;
  totals.first_ns = std::min(totals.first_ns, first_ns_);
  totals.last_ns = std::max(totals.last_ns, last_ns_);

  // Where the trace has holes, a missing return or release says nothing about the program.
  const trace::Integrity& integrity = process.integrity;
  if (integrity.is_complete()) add_unreleased(totals);
  if (integrity.is_whole() && !integrity.is_complete()) {
    std::ranges::sort(unfinished, {}, &InFlight::launch);
    process.in_flight = std::move(unreturned_);
    process.in_flight.insert(process.in_flight.end(), unfinished.begin(), unfinished.end());
  }
  return process;
}

}  // namespace gputap::analysis
