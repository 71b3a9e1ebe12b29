#include "inject/hazards/watch.h"

#include <utility>

#include "inject/core/own_work.h"
#include "inject/values/claims.h"

namespace gputap::inject {
namespace {

using wire::Checks;
using wire::WatchedArray;

// Nothing can be left to the queue, so a slow kernel is worth a long wait.
constexpr Word patience_seconds = 30;
// Reading so much more costs less than a second read.
constexpr Word max_bridged_bytes = 256 << 10;

// Fresh pages cost more than the copy that fills them.
constinit pthread_mutex_t spare_copies_mutex = PTHREAD_MUTEX_INITIALIZER;
constinit std::array<Array<char>, 2> spare_copies;

void swap_with_spare(std::array<Array<char>, 2>& copies) {
  const Lock lock(spare_copies_mutex);
  std::swap(copies, spare_copies);
}

// A pool rounds its blocks up, and a write past the tensor may land in that padding.
Word size_without_padding(const wire::Region& region) {
  const Allocation block = pool_block_at(region.memory);
  const bool is_known = block.start == region.memory && block.size == region.memory_size &&
                        block.used != 0 && region.offset + region.size <= block.used;
  return is_known ? block.used : region.memory_size;
}

// From the first to the last byte that changed.
wire::ByteRun changed_span(const Copies& copies, Word start) {
  ChangedRuns changed;
  changed.add(copies);
  const std::span runs = changed.runs();
  return runs.empty() ? wire::ByteRun{}
                      : wire::ByteRun{start + runs.front().start, start + runs.back().end};
}

}  // namespace

Watch* Watch::begin(Word command, Word launch) {
  Watch* watch = checks_for(Checks::hazards) ? make<Watch>() : nullptr;
  if (watch == nullptr) return nullptr;
  watch->command_ = command;
  watch->launch_ = launch;
  take_turn(watch);
  swap_with_spare(watch->copies_);
  return watch;
}

bool Watch::is_writable(const Entry& entry) {
  return (entry.array.flags & WatchedArray::is_const) == 0 &&
         entry.array.region.kind != wire::Region::Kind::image;
}

Changes* Watch::add(const Source& source) {
  using Kind = wire::Region::Kind;
  wire::Region region = source.region;
  if (!region.is_argument() && (region.kind != Kind::surround || region.is_neighbour()))
    return nullptr;
  WatchedArray array{.pointer = region.offset};
  if (region.kind != Kind::buffer && region.kind != Kind::image) {
    // A pool's block comes as if it were an allocation, but its neighbours lie in the driver's.
    const Allocation given{region.memory, size_without_padding(region)};
    const Allocation around = allocation_at(given.start);
    const bool is_block = around.size != 0 && pool_part_at(given.start, around).size != 0;
    if (is_block) {
      region.memory = around.start;
      region.memory_size = around.size;
      array.flags = WatchedArray::is_block;
      array.tag = poison_tag_of_block(given.start);
    }
    region.offset = given.start - region.memory;
    region.size = std::min(given.size, region.memory_size - region.offset);
    array.pointer += region.offset;
  }
  const Prepared memory = prepared_at(region.memory, region.memory_size);
  if ((array.flags & WatchedArray::is_block) == 0) array.tag = memory.tag;
  array.region = region;
  if (source.plan != nullptr && region.is_argument() && source.plan->is_const != 0)
    array.flags |= WatchedArray::is_const;
  const Part own{memory.whole, memory.below + region.offset, region.size};
  Entry entry{array, source, own, nullptr, source.region.size == region.size};
  if (is_writable(entry) && checks_for(Checks::races | Checks::unset)) {
    entry.array.flags |= WatchedArray::is_compared;
    entry.changes = make<Changes>(Changes{.seeks_taint = checks_for(Checks::unset)});
    has_failed_ |= entry.changes == nullptr;
  }
  if (entries_.append(entry)) return entry.is_scanned ? entry.changes : nullptr;
  has_failed_ = true;
  std::free(entry.changes);
  return nullptr;
}

// A zone ends where the launch may rightly write.
void Watch::add_zones(Entry& entry) const {
  const wire::Region& region = entry.array.region;
  const Prepared memory = prepared_at(region.memory, region.memory_size);
  const Part& own = entry.own;
  const Word reach = zone_bytes(own.size);
  const Word end = memory.below + memory.size + memory.above;
  Word low = own.start - std::min(own.start, reach);
  Word high = std::min(end, own.end() + reach);
  if (own.end() == end) entry.array.flags |= WatchedArray::has_open_end;
  for (const Entry& other : entries_) {
    if (!is_writable(other) || other.own.whole != own.whole) continue;
    if (other.own.start < own.start) low = std::max(low, std::min(other.own.end(), own.start));
    if (other.own.end() > own.end()) high = std::min(high, std::max(other.own.start, own.end()));
  }
  entry.below = {own.whole, low, own.start - low};
  entry.above = {own.whole, own.end(), high - own.end()};
  if (own.start != 0 || region.kind == wire::Region::Kind::buffer) return;
  const Prepared lower = prepared_below(region.memory);
  entry.below = {lower.whole, lower.size, lower.above};
}

void Watch::add_window(const Entry& entry, const Part& part) {
  if (part.size != 0) has_failed_ |= !windows_.append({part, &entry});
}

void Watch::before(Device& device) {
  for (Entry& entry : entries_) {
    if (!is_writable(entry)) continue;
    if (checks_for(Checks::bounds)) add_zones(entry);
    if (entry.changes != nullptr && !entry.is_scanned) add_window(entry, entry.own);
    add_window(entry, entry.below);
    add_window(entry, entry.above);
  }
  std::ranges::sort(windows_, {}, [](const Window& each) {
    return std::pair(word(each.part.whole), each.part.start);
  });
  size_t count = 0;
  Word bytes = 0;
  for (const Window& window : windows_) {
    Window* last = count != 0 ? &windows_[count - 1] : nullptr;
    if (last != nullptr && last->part.whole == window.part.whole &&
        window.part.start <= last->part.end() + max_bridged_bytes) {
      last->part.size = std::max(last->part.size, window.part.end() - last->part.start);
    } else {
      last = &(windows_[count++] = {window.part, window.entry, bytes});
    }
    bytes = last->place + last->part.size;
  }
  windows_.resize(count);
  is_ready_ =
      !has_failed_ && copies_[0].resize(bytes) && copies_[1].resize(bytes) && read(device, false);
}

bool Watch::read(Device& device, bool is_after) {
  return std::ranges::all_of(windows_, [&](const Window& window) {
    Source whole = window.entry->source;
    whole.handle = window.part.whole;
    return device.read_part(whole, window.part.start, window.part.size,
                            &copies_[is_after][window.place]);
  });
}

Copies Watch::copies_of(const Part& part) const {
  for (const Window& window : windows_) {
    if (window.part.whole != part.whole || part.start - window.part.start >= window.part.size)
      continue;
    const Word place = window.place + part.start - window.part.start;
    return {&copies_[0][place], &copies_[1][place], part.size, 0};
  }
  return {};
}

void Watch::compare(Entry& entry, Array<wire::ByteRun>& runs) {
  WatchedArray& array = entry.array;
  const wire::Region& region = array.region;
  array.below = changed_span(copies_of(entry.below), region.offset - entry.below.size);
  array.above = changed_span(copies_of(entry.above), region.offset + region.size);
  if (entry.changes == nullptr) return;
  Changes& changes = *entry.changes;
  const wire::Layout& layout = entry.source.layout;
  if (!entry.is_scanned) changes.runs.add(copies_of(entry.own));
  if (!entry.is_scanned && changes.seeks_taint) {
    // The argument's type holds from where it points, up to the next argument of another type.
    const Word skipped = array.pointer - region.offset;
    const Part typed{entry.own.whole, entry.own.start + skipped,
                     std::min(entry.source.region.size, region.size - skipped)};
    changes.taint.add(copies_of(typed), layout);
  }
  array.taint = changes.taint.conclude(layout);
  array.taint.first += array.pointer;
  array.run_count = changes.runs.runs().size();
  for (const wire::ByteRun& run : changes.runs.runs())
    has_failed_ |= !runs.append({region.offset + run.start, region.offset + run.end, run.is_dense});
}

bool Watch::after(Device& device) {
  return is_ready_ && device.settle(patience_seconds) && read(device, true);
}

void Watch::conclude() {
  LocalArray<WatchedArray> arrays;
  LocalArray<wire::ByteRun> runs;
  for (Entry& entry : entries_) {
    compare(entry, runs);
    has_failed_ |= !arrays.append(entry.array);
  }
  if (!has_failed_) record(wire::watched, {command_, launch_}, {arrays.blob(), runs.blob()});
}

void Watch::finish() {
  swap_with_spare(copies_);
  release_claims(this);
  for (Array<char>& copy : copies_) copy.release();
  for (const Entry& entry : entries_) std::free(entry.changes);
  entries_.release();
  windows_.release();
  std::free(this);
}

void note_lent(const void* host, size_t size, Word command, bool is_written) {
  if (command == 0 || !checks_for(Checks::races)) return;
  const KeepErrno keep_errno;
  const OwnWork own_work;
  if (!is_written && readable_length(host, size) != size) return;
  record(wire::lent,
         {command, word(host), size, word(is_written), is_written ? 0 : digest(host, size)});
}

void note_copy(Word to, Word from, size_t size, Word command) {
  for (const Word end : {from, to}) {
    if (checks_for(Checks::races) && allocation_at(end).is_on_host)
      note_lent(reinterpret_cast<const void*>(end), size, command, end == to);
  }
}

}  // namespace gputap::inject
