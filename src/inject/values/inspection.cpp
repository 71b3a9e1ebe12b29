#include "inject/values/inspection.h"

#include <utility>

#include "inject/core/own_work.h"
#include "inject/values/claims.h"
#include "inject/values/scanning.h"
#include "inject/values/store.h"

namespace gputap::inject {
namespace {

// For all launches together. One that is alone may take what it needs.
constexpr size_t max_staged_bytes = size_t{64} << 20;
constexpr Word bytes_per_timeout_second = 128 << 20;
constinit std::atomic<size_t> staged_bytes{0};
// From then on, a launch may overwrite them through a pointer of another type.
constinit std::atomic<bool> has_left_nans{false};

size_t head_size(const Source& source) {
  return std::min<size_t>(source.region.size,
                          std::clamp<size_t>(3 * source.layout.stride, 64, 1024));
}

// An argument needs a type once it changes. Other memory of unknown type, which the user cannot
// name, and types that only may hide floats need one if what was written would not be finite.
bool is_probed(const Source& source) {
  return source.plan != nullptr && source.plan->may_hide_floats != 0 &&
         (source.layout.stride != 0 || !source.region.is_argument());
}

}  // namespace

class Inspection::Reader final : public ByteSink {
 public:
  Reader(Inspection& inspection, size_t index, bool is_after, bool stores)
      : inspection_(inspection), index_(index), is_after_(is_after), stores_(stores) {}

  bool take(Word start, const char* bytes, size_t size) override {
    Item& item = inspection_.items_[index_];
    if (start == 0) item.heads[is_after_].append(bytes, std::min(size, head_size(item.source)));
    const Shadow::Options options{
        item.source.layout,
        item.source.rows(),
        is_after_,
        stores_,
        inspection_.mode_ == wire::Inspection::check || inspection_.follows_nans_,
        is_probed(item.source),
        inspection_.follows_nans_};
    if (!item.shadow->absorb(options, start, bytes, size, item.snapshots[is_after_], item.observed))
      return false;
    if (!is_after_ && item.source.region.may_hold_pointers != 0)
      inspection_.follow_pointers(index_, start, bytes, size);
    return true;
  }

 private:
  Inspection& inspection_;
  size_t index_;
  bool is_after_;
  bool stores_;
};

Inspection* Inspection::begin(std::atomic<const KernelPlan*>& plan, Word kernel, Word launch,
                              Word command) {
  const KernelPlan* chosen = KernelPlan::for_launch(plan, kernel, launch);
  auto* inspection = chosen != nullptr ? make<Inspection>() : nullptr;
  if (inspection == nullptr) return nullptr;
  inspection->plan_ = chosen;
  inspection->mode_ = process.pool->inspection.mode.load();
  inspection->launch_ = launch;
  inspection->command_ = command;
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
  for (Item& item : items_) {
    const size_t size = item.source.region.size;
    if (size == 0) continue;
    char* bytes = static_cast<char*>(std::malloc(size));
    if (bytes == nullptr || !device.read_later(item.source, bytes)) {
      give_up(bytes == nullptr ? wire::Skip::out_of_memory : wire::Skip::device_busy);
      std::free(bytes);
      return false;
    }
    staged_bytes.fetch_add(size);
    item.staged[is_after] = bytes;
    deferred_[is_after] = true;
  }
  return true;
}

// From the device or, without one, from what was staged.
bool Inspection::look(Device* device, bool is_after, bool stores) {
  follows_nans_ = has_left_nans.load(std::memory_order_relaxed);
  for (size_t i = 0; i < items_.size() && !has_failed_; ++i) {
    const Source source = items_[i].source;
    if (items_[i].shadow == nullptr)
      items_[i].shadow = Shadow::take(source.region, source.layout.id() ^ source.rows().id());
    items_[i].snapshots[is_after] = {launch_, is_after, stores, source.region, source.layout.id()};
    items_[i].heads[is_after].resize(0);
    Reader reader(*this, i, is_after, stores);
    if (items_[i].shadow == nullptr) {
      give_up(wire::Skip::out_of_memory);
    } else if (source.region.size != 0 &&
               !(device != nullptr
                     ? device->read(source, reader)
                     : reader.take(0, items_[i].staged[is_after], source.region.size))) {
      give_up(wire::Skip::unreadable);
    } else {
      items_[i].snapshots[is_after].digest = root_digest(items_[i].shadow->digests(), stores);
    }
  }
  return !has_failed_;
}

void Inspection::claim_memory() {
  LocalArray<wire::Region> regions;
  for (const Item& item : items_) regions.append(item.source.region);
  claim(this, {regions.begin(), regions.size()});
}

void Inspection::before(Device& device) {
  const KeepErrno keep_errno;
  const OwnWork own_work;
  bound_addresses();
  if (has_failed_) return;
  claim_memory();
  if (!settle(device)) {
    release_claims(this);
    stage(device, false);
    if (deferred_[0] || has_failed_) return;
  }
  // Recorded at once, so that a kernel that crashes the process can be replayed.
  if (look(&device, false, mode_ == wire::Inspection::capture) && mode_ != wire::Inspection::check)
    record_snapshots(false);
}

void Inspection::after(Device& device) {
  const KeepErrno keep_errno;
  const OwnWork own_work;
  if (has_failed_) return;
  if (deferred_[0] || !settle(device)) {
    release_claims(this);
    stage(device, true);
    if (deferred_[1] || has_failed_) return;
  }
  conclude(&device);
}

void Inspection::conclude(Device* device) {
  if (!look(device, true, mode_ == wire::Inspection::capture)) return;
  remark_on_items();
  if (mode_ != wire::Inspection::check) {
    record_snapshots(true);
    return record_examined();
  }

  wire::InspectionSettings& settings = process.pool->inspection;
  const auto is_finding = [&](const Item& item) {
    const wire::NonFinite& fresh = item.snapshots[1].fresh;
    return fresh.nans != 0 || (fresh.infinities != 0 && settings.allows_infinity == 0);
  };
  if (std::none_of(items_.begin(), items_.end(), is_finding)) return record_examined();
  settings.mode.store(wire::Inspection::none);  // The rest of the run goes at full speed.
  // A second look stores the contents. It sees no change, so the first look's counts are kept.
  LocalArray<wire::NonFinite> fresh;
  for (const Item& item : items_) fresh.append(item.snapshots[1].fresh);
  if (fresh.size() != items_.size() || !store_before() || !look(device, true, true)) return;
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
    if (is_probed(source) ? observed.may_not_be_finite : has_changed && source.layout.stride == 0)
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

bool Inspection::store_before() {
  for (Item& item : items_) {
    LocalArray<wire::Digest> pieces;
    for (Word start = 0; start < item.source.region.size; start += wire::piece_bytes) {
      const char* bytes = item.shadow->copy() + start;
      const size_t size = std::min(wire::piece_bytes, item.source.region.size - start);
      if (!pieces.append(scanner().digest(bytes, size))) return false;
      store_piece(pieces.end()[-1], bytes, size);
    }
    root_digest(pieces, true);
    item.snapshots[0].is_stored = 1;
  }
  return true;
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
  if (has_reads_pending() && !reads_succeeded) give_up(wire::Skip::unreadable);
  if (deferred_[0] && look(nullptr, false, mode_ == wire::Inspection::capture) &&
      mode_ != wire::Inspection::check) {
    record_snapshots(false);
  }
  if (deferred_[1] && !has_failed_) conclude(nullptr);
  for (Item& item : items_) {
    if (item.shadow != nullptr) item.shadow->put_back();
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
