#include "inject/values/inspection.h"

#include <utility>

#include "inject/core/own_work.h"
#include "inject/torch/operators.h"
#include "inject/values/claims.h"

namespace gputap::inject {
namespace {

// For all launches together. One that is alone may take what it needs.
constexpr size_t max_staged_bytes = size_t{64} << 20;
constexpr Word bytes_per_timeout_second = 128 << 20;
constinit std::atomic<size_t> staged_bytes{0};
// Launches whose contents `check` keeps: this many with NaNs, and as many with infinities only.
constexpr Word max_stored_findings = 4;

// Overruns show outside a launch's arrays.
bool needs_contents() { return checks_for(~uint32_t{wire::Checks::bounds}); }

}  // namespace

Inspection* Inspection::begin(std::atomic<const KernelPlan*>& plan, Word kernel, Word launch,
                              Word command) {
  const KernelPlan* chosen = KernelPlan::for_launch(plan, kernel, launch);
  auto* inspection = chosen != nullptr ? make<Inspection>() : nullptr;
  if (inspection == nullptr) return nullptr;
  inspection->plan_ = chosen;
  inspection->mode_ = process.pool->inspection.mode.load();
  inspection->launch_ = launch;
  inspection->command_ = command;
  inspection->operator_ = replayed_operator != 0 ? replayed_operator : torch::current_operator();
  return inspection;
}

Word Inspection::total_bytes() const {
  Word bytes = 0;
  for (const Item& item : items_) bytes += item.source.region.size;
  return bytes;
}

// The timeout grows with the data: such kernels take longer, and a timeout costs a copy or a skip.
bool Inspection::settle(Device& device) const {
  return device.settle(total_bytes() / bytes_per_timeout_second);
}

bool Inspection::has_room_to_stage() const {
  const size_t staged = staged_bytes.load();
  return staged == 0 || staged + 2 * total_bytes() <= max_staged_bytes;
}

bool Inspection::stage(Device& device, bool is_after) {
  if (!is_after && !has_room_to_stage()) {
    give_up(wire::Skip::device_busy);
    return false;
  }
  const auto stage_one = [&](const Source& source, char*& staged) {
    char* bytes = static_cast<char*>(std::malloc(source.region.size));
    if (bytes == nullptr || !device.read_later(source, bytes)) {
      give_up(bytes == nullptr ? wire::Skip::out_of_memory : wire::Skip::device_busy);
      std::free(bytes);
      return false;
    }
    staged_bytes.fetch_add(source.region.size);
    staged = bytes;
    deferred_[is_after] = true;
    return true;
  };
  return std::ranges::all_of(items_, [&](Item& item) {
    return item.source.region.size == 0 ||
           (stage_one(item.source, item.staged[is_after]) &&
            (item.kept.handle == nullptr || stage_one(item.kept.source(), item.staged[0])));
  });
}

void Inspection::claim_memory() {
  LocalArray<wire::Region> regions;
  for (const Item& item : items_) regions.append(item.source.region);
  claim(this, {regions.begin(), regions.size()});
}

void Inspection::watch(Device& device) {
  if (watch_ == nullptr || has_failed_) return;
  for (Item& item : items_) item.changes = watch_->add(item.source);
  watch_->before(device);
}

void Inspection::end_watch() {
  if (watch_ == nullptr) return;
  for (Item& item : items_) item.changes = nullptr;
  std::exchange(watch_, nullptr)->finish();
}

void Inspection::before(Device& device) {
  const KeepErrno keep_errno;
  const OwnWork own_work;
  bound_addresses();
  if (has_failed_) return;
  watch_ = Watch::begin(command_, launch_);
  claim_memory();
  if (!settle(device)) {
    release_claims(this);
    stage(device, false);
    if (deferred_[0] || has_failed_) return;
  }
  if (device.has_faulted()) return give_up(wire::Skip::unreadable);
  const auto may_lead_on = [](const Item& item) {
    return item.source.region.may_hold_pointers != 0;
  };
  if (!needs_contents() && std::ranges::none_of(items_, may_lead_on)) return watch(device);
  // Recorded at once, so that a kernel that crashes the process can be replayed.
  if (look(&device, false, mode_ == wire::Inspection::capture) && mode_ != wire::Inspection::check)
    record_snapshots(false);
  watch(device);
}

void Inspection::after(Device& device) {
  const KeepErrno keep_errno;
  const OwnWork own_work;
  if (watch_ != nullptr && !watch_->after(device)) end_watch();
  if (has_failed_) return end_watch();
  if (watch_ == nullptr && (deferred_[0] || !settle(device))) {
    release_claims(this);
    stage(device, true);
    if (deferred_[1] || has_failed_) return;
  }
  if (device.has_faulted()) return give_up(wire::Skip::fault);
  conclude(&device);
}

void Inspection::conclude(Device* device) {
  if (needs_contents() && !look(device, true, mode_ == wire::Inspection::capture)) return;
  if (watch_ != nullptr) watch_->conclude();
  end_watch();
  if (!checks_for(wire::Checks::nans)) return record_examined();
  remark_on_items();
  if (mode_ != wire::Inspection::check) {
    record_snapshots(true);
    return record_examined();
  }

  wire::InspectionSettings& settings = process.pool->inspection;
  wire::NonFinite given, written;
  for (const Item& item : items_) {
    given.merge(item.snapshots[0].summary.non_finite);
    written.merge(item.snapshots[1].fresh);
  }
  const bool may_be_mask =
      operator_ != 0 && (torch::may_write_mask(operator_) || given.count() != 0);
  if (written.nans == 0 &&
      (written.infinities == 0 || settings.allows_infinity != 0 || may_be_mask))
    return record_examined();
  // Under an operator, it is the operator's results that count.
  if (settings.keeps_going == 0 && (operator_ == 0 || is_from_graph_))
    settings.mode.store(wire::Inspection::none);  // The rest of the run goes at full speed.
  if (process.stored_findings[written.nans != 0].fetch_add(1) >= max_stored_findings) {
    record_snapshots(false);
    record_snapshots(true);
    return record_examined();
  }
  // A second look stores the contents. It sees no change, so the first look's counts are kept.
  LocalArray<wire::NonFinite> fresh;
  for (const Item& item : items_) fresh.append(item.snapshots[1].fresh);
  if (fresh.size() != items_.size() || !store_before(device) || !look(device, true, true)) return;
  for (size_t i = 0; i < items_.size(); ++i) items_[i].snapshots[1].fresh = fresh[i];
  record_snapshots(false);
  record_snapshots(true);
  record_examined();
}

void Inspection::remark(wire::Remark::Kind kind, const wire::Region& region) {
  const wire::Remark* last = remarks_.size() != 0 ? remarks_.end() - 1 : nullptr;
  using enum wire::Remark::Kind;
  if (last != nullptr && last->kind == kind && (kind == not_followed || kind == holds_untracked))
    return;
  if (!remarks_.append({kind, 0, region})) give_up(wire::Skip::out_of_memory);
}

void Inspection::remark_on_items() {
  for (const Item& item : items_) {
    const Source& source = item.source;
    const Shadow::Observations& observed = item.observed;
    const bool has_changed = item.snapshots[0].digest != item.snapshots[1].digest;
    if (source.is_probed() ? observed.may_not_be_finite : has_changed && source.layout.stride == 0)
      remark(wire::Remark::Kind::untyped, source.region);
    const auto remark_with = [&](wire::Remark::Kind kind, const wire::NanRun* runs, size_t count) {
      if (!nan_runs_.append(runs, count) ||
          !remarks_.append({kind, static_cast<uint32_t>(count), source.region, source.layout.id()}))
        give_up(wire::Skip::out_of_memory);
    };
    if (has_changed && follows_nans_)
      remark_with(wire::Remark::Kind::unchanged, observed.unchanged.data(),
                  observed.unchanged_count);
    if (observed.has_met_nans)
      remark_with(wire::Remark::Kind::nans, observed.nans.data(), observed.nan_count);
    if (observed.nan_count != 0) has_left_nans.store(true, std::memory_order_relaxed);
  }
}

// A launch counts as clean only with this record.
void Inspection::record_examined() const {
  if (has_failed_) return;
  if (remarks_.size() == 0) return record(wire::examined, {command_, launch_});
  record(wire::examined, {command_, launch_}, {remarks_.blob(), nan_runs_.blob()});
}

void Inspection::record_snapshots(bool is_after) const {
  for (const Item& item : items_) {
    const wire::Snapshot& snapshot = item.snapshots[is_after];
    record(
        wire::snapshot, {command_},
        {own_bytes(&snapshot, sizeof snapshot), item.heads[is_after].blob(), item.source.detail});
  }
  // Says that the launch was inspected, even if it has no buffers.
  if (is_after) record(wire::inspected, {command_, launch_, word(is_for_replay())});
}

void Inspection::finish(bool reads_succeeded) {
  const KeepErrno keep_errno;
  const OwnWork own_work;
  end_watch();
  if (has_reads_pending() && !reads_succeeded) give_up(wire::Skip::unreadable);
  if (deferred_[0] && look(nullptr, false, mode_ == wire::Inspection::capture) &&
      mode_ != wire::Inspection::check) {
    record_snapshots(false);
  }
  if (deferred_[1] && !has_failed_) conclude(nullptr);
  for (Item& item : items_) {
    if (item.shadow != nullptr) item.shadow->put_back();
    item.kept.release();
    for (const bool is_after : {false, true}) {
      if (item.staged[is_after] != nullptr) staged_bytes.fetch_sub(item.source.region.size);
      std::free(item.staged[is_after]);
      item.heads[is_after].release();
    }
    std::free(const_cast<void*>(item.source.detail.data));
  }
  release_claims(this);
  items_.release();
  remarks_.release();
  nan_runs_.release();
  std::free(this);
}

void Inspection::give_up(wire::Skip reason) {
  if (!std::exchange(has_failed_, true)) record(wire::skipped, {command_, launch_, word(reason)});
}

void skip_launch(std::atomic<const KernelPlan*>& plan, Word kernel, Word launch, Word command,
                 wire::Skip reason) {
  if (inspecting() && KernelPlan::for_launch(plan, kernel, launch) != nullptr)
    record(wire::skipped, {command, launch, word(reason)});
}

}  // namespace gputap::inject
