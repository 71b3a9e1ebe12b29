// The part of an inspection that reads and summarizes its regions, on the device or on the host.
#include <utility>

#include "inject/values/device_scan.h"
#include "inject/values/inspection.h"
#include "inject/values/scanning.h"
#include "inject/values/store.h"

namespace gputap::inject {
namespace {

size_t head_size(const Source& source) {
  return std::min<size_t>(source.region.size,
                          std::clamp<size_t>(3 * source.layout.stride, 64, scan_head_bytes));
}

void say_device_lacks_room() {
  record_notice(
      "a device had no room for gputap's copy of a launch's buffers, so the host scanned and kept "
      "them, which is slower and takes as much of its memory");
}

class PieceStorer final : public ByteSink {
 public:
  bool take(Word /*start*/, const char* bytes, size_t size) override {
    for (size_t at = 0; at < size; at += wire::piece_bytes) {
      const size_t length = std::min(wire::piece_bytes, size - at);
      if (!pieces.append(scanner().digest(bytes + at, length))) return false;
      store_piece(pieces.end()[-1], bytes + at, length);
    }
    return true;
  }

  LocalArray<wire::Digest> pieces;
};

}  // namespace

class Inspection::Reader final : public ByteSink {
 public:
  Reader(Inspection& inspection, size_t index, const Shadow::Options& options)
      : inspection_(inspection), index_(index), options_(options) {}

  bool take(Word start, const char* bytes, size_t size) override {
    Item& item = inspection_.items_[index_];
    const bool is_after = options_.is_after;
    if (start == 0) item.heads[is_after].append(bytes, std::min(size, head_size(item.source)));
    if (!item.shadow->absorb(options_, start, bytes, size, item.snapshots[is_after], item.observed))
      return false;
    if (!is_after && item.source.region.may_hold_pointers != 0)
      inspection_.follow_pointers(index_, start, bytes, size);
    return true;
  }

 private:
  Inspection& inspection_;
  size_t index_;
  Shadow::Options options_;
};

Shadow::Options Inspection::options_for(const Item& item, Look look) const {
  return {item.source.layout,
          item.source.rows(),
          look.is_after,
          look.stores,
          mode_ == wire::Inspection::check || follows_nans_,
          item.source.is_probed(),
          follows_nans_,
          look.is_after ? item.is_left_alone : item.shadow->is_as_of(item.version),
          look.is_after ? item.changes : nullptr};
}

bool Inspection::may_be_written(const wire::Region& region) const {
  return std::ranges::any_of(items_, [&](const Item& item) {
    const Source& other = item.source;
    return other.region.kind == wire::Region::Kind::image ||
           (other.region.memory == region.memory &&
            (other.plan == nullptr || other.plan->is_only_read == 0));
  });
}

bool Inspection::start_looking_at(Item& item, Device* device, Look look) {
  const Source& source = item.source;
  if (item.shadow == nullptr)
    item.shadow = Shadow::take(source.region, source.layout.id() ^ source.rows().id());
  if (item.shadow == nullptr) return false;
  item.snapshots[look.is_after] = {launch_, look.is_after, look.stores, source.region,
                                   source.layout.id()};
  item.heads[look.is_after].resize(0);
  const Word earlier = std::exchange(item.version, device != nullptr ? device->version(source) : 0);
  item.is_left_alone =
      look.is_after && earlier != 0 && item.version != 0 && !may_be_written(source.region);
  item.is_pending = source.region.size != 0;
  return true;
}

void Inspection::recall(Item& item, Look look) const {
  const Shadow::Options options = options_for(item, look);
  const bool may_lead_on = !look.is_after && item.source.region.may_hold_pointers != 0;
  if (item.is_pending && options.is_unchanged && !may_lead_on &&
      item.shadow->recall(options, item.is_on_device, item.snapshots[look.is_after],
                          item.heads[look.is_after])) {
    item.is_pending = false;
  }
}

bool Inspection::absorb_scan(ScanQueue& queue, const DeviceScan& scan, size_t request, size_t index,
                             Look look) {
  const Source source = items_[index].source;
  const Shadow::Options options = options_for(items_[index], look);
  const bool follows = !look.is_after && source.region.may_hold_pointers != 0;
  const bool declares = source.plan != nullptr && !plan_->addresses(*source.plan).runs.empty();
  items_[index].heads[look.is_after].append(scan.head(request), head_size(source));
  PieceFetcher bytes(queue, scan.request(request));
  for (Word start = 0; start < source.region.size; start += wire::piece_bytes) {
    Item& item = items_[index];  // Following pointers moves the items.
    const PieceScan piece = scan.piece(request, start);
    bytes.go_to(start);
    item.shadow->absorb(options, start, piece, bytes, item.snapshots[look.is_after], item.observed);
    if (follows && (declares || (piece.signs & scan_address) != 0) && bytes.now() != nullptr) {
      follow_pointers(index, start, bytes.now(),
                      std::min(wire::piece_bytes, source.region.size - start));
    }
    if (bytes.has_failed()) return false;
  }
  items_[index].is_pending = false;
  return true;
}

// What it leaves pending is for the host.
void Inspection::look_on_device(ScanQueue& queue, size_t first, size_t end, Look look) {
  DeviceScan scan(queue);
  LocalArray<size_t> scanned;
  for (size_t i = first; i < end; ++i) {
    Item& item = items_[i];
    if (!item.is_pending || !item.is_on_device) continue;
    const Shadow::Options options = options_for(item, look);
    ScanRequest request{item.source, item.kept};
    if (look.is_after) {
      request.flags =
          (item.kept.handle != nullptr ? scan_compares : 0) |
          (options.probes || options.locates_unchanged || options.changes != nullptr ? scan_probes
                                                                                     : 0);
    } else {
      request.flags = (options.keeps_all ? scan_keeps : 0) |
                      (item.source.region.may_hold_pointers != 0 ? scan_seeks : 0);
      if (options.keeps_all) request.copy = item.kept = allocate_copy(queue, request.size());
      if (options.keeps_all && item.kept.handle == nullptr) continue;
    }
    if (!scanned.append(i) || !scan.add(request)) return give_up(wire::Skip::out_of_memory);
  }
  if (!scan.run()) return;
  for (size_t request = 0; request < scanned.size(); ++request) {
    Item& item = items_[scanned[request]];
    // Leftover NaNs must be told from new ones.
    if (!look.is_after && item.kept.handle == nullptr && scan.has_non_finite(request)) {
      item.kept = allocate_copy(queue, item.source.region.size);
      if (item.kept.handle == nullptr || !keep_on_device(queue, {item.source, item.kept})) continue;
    }
    if (!absorb_scan(queue, scan, request, scanned[request], look))
      return give_up(wire::Skip::unreadable);
  }
}

void Inspection::look_on_host(Device* device, size_t index, Look look) {
  Item& item = items_[index];
  if (!look.is_after && std::exchange(item.is_on_device, false)) {
    item.kept.release();
    say_device_lacks_room();
  }
  // The kernel outlasted the wait, so the copy on the device was read behind it.
  if (device == nullptr && item.kept.handle != nullptr) {
    item.kept.release();
    if (!item.shadow->set_copy(item.staged[0])) return give_up(wire::Skip::out_of_memory);
  }
  const Source source = item.source;
  Reader reader(*this, index, options_for(item, look));
  if (item.kept.handle != nullptr ||
      !(device != nullptr ? device->read(source, reader)
                          : reader.take(0, item.staged[look.is_after], source.region.size))) {
    give_up(wire::Skip::unreadable);
  }
}

// From the device or, without one, from what was staged. Each round may add regions for the next.
bool Inspection::look(Device* device, bool is_after, bool stores) {
  const Look look{is_after, stores};
  follows_nans_ = has_left_nans.load(std::memory_order_relaxed);
  ScanQueue* queue = device != nullptr ? device->scan_queue() : nullptr;
  for (size_t first = 0, end = 0; (end = items_.size()) > first && !has_failed_; first = end) {
    const bool uses_device = !is_after && queue != nullptr && queue->is_chosen_for(total_bytes());
    for (Item& item : std::span(items_).subspan(first)) {
      if (!start_looking_at(item, device, look)) return give_up(wire::Skip::out_of_memory), false;
      if (!is_after)
        item.is_on_device = uses_device && item.is_pending && queue->reaches(item.source);
      recall(item, look);
    }
    if (queue != nullptr) look_on_device(*queue, first, end, look);
    for (size_t i = first; i < end && !has_failed_; ++i) {
      if (items_[i].is_pending) look_on_host(device, i, look);
    }
  }
  for (Item& item : items_) {
    if (item.shadow == nullptr) continue;
    item.shadow->set_version(!has_failed_ ? item.version : 0, item.heads[is_after]);
    if (!has_failed_) item.snapshots[is_after].digest = root_digest(item.shadow->digests(), stores);
  }
  return !has_failed_;
}

bool Inspection::store_before(Device* device) {
  for (Item& item : items_) {
    PieceStorer storer;
    if (!(item.kept.handle != nullptr
              ? device->read(item.kept.source(), storer)
              : storer.take(0, item.shadow->copy(), item.source.region.size))) {
      return give_up(wire::Skip::unreadable), false;
    }
    root_digest(storer.pieces, true);
    item.snapshots[0].is_stored = 1;
  }
  return true;
}

}  // namespace gputap::inject
