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
constexpr size_t max_runs = 32;

// Fresh pages cost more than the copy that fills them.
constinit pthread_mutex_t spare_copies_mutex = PTHREAD_MUTEX_INITIALIZER;
constinit std::array<Array<char>, 2> spare_copies;

void swap_with_spare(std::array<Array<char>, 2>& copies) {
  const Lock lock(spare_copies_mutex);
  std::swap(copies, spare_copies);
}

}  // namespace

Watch* Watch::begin(Word command, Word launch) {
  Watch* watch = checks_for(Checks::hazards) ? make<Watch>() : nullptr;
  if (watch == nullptr) return nullptr;
  watch->command_ = command;
  watch->launch_ = launch;
  const wire::Region turn{.memory = 1, .size = 1};
  claim(watch, {&turn, 1});
  swap_with_spare(watch->copies_);
  return watch;
}

bool Watch::is_writable(const Entry& entry) {
  return (entry.array.flags & WatchedArray::is_const) == 0 &&
         entry.array.region.kind != wire::Region::Kind::image;
}

void Watch::add(const Source& source) {
  using Kind = wire::Region::Kind;
  wire::Region region = source.region;
  if (!region.is_argument() && (region.kind != Kind::surround || region.is_neighbour())) return;
  const Prepared memory = prepared_at(region.memory, region.memory_size);
  WatchedArray array{.pointer = region.offset, .tag = memory.tag};
  if (region.kind == Kind::address) {
    const Allocation block = pool_block_at(region.memory + region.offset);
    const bool is_block = block.size != 0 && block.start >= region.memory &&
                          block.start + block.size <= region.memory + region.memory_size;
    region.offset = is_block ? block.start - region.memory : 0;
    region.size = is_block ? block.size : region.memory_size;
    if (is_block)
      array = {.pointer = array.pointer,
               .flags = WatchedArray::is_block,
               .tag = poison_tag_of_block(block.start)};
  }
  array.region = region;
  if (source.plan != nullptr && region.is_argument() && source.plan->is_const != 0)
    array.flags |= WatchedArray::is_const;
  const Part own{memory.whole, memory.below + region.offset, region.size};
  has_failed_ |= !entries_.append({array, source, own});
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
    if (checks_for(Checks::races | Checks::unset)) {
      entry.array.flags |= WatchedArray::is_compared;
      add_window(entry, entry.own);
    }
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
        window.part.start <= last->part.end()) {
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

Copies Watch::copies_of(const Part& part, Word position) const {
  for (const Window& window : windows_) {
    if (window.part.whole != part.whole || part.start - window.part.start >= window.part.size)
      continue;
    const Word place = window.place + part.start - window.part.start;
    return {&copies_[0][place], &copies_[1][place], part.size, position};
  }
  return {};
}

void Watch::compare(Entry& entry, Array<wire::ByteRun>& runs) {
  WatchedArray& array = entry.array;
  const wire::Region& region = array.region;
  find_changes(copies_of(entry.below, region.offset - entry.below.size), {&array.below, 1});
  find_changes(copies_of(entry.above, region.offset + region.size), {&array.above, 1});
  if ((array.flags & WatchedArray::is_compared) == 0) return;
  std::array<wire::ByteRun, max_runs> found{};
  array.run_count = find_changes(copies_of(entry.own, region.offset), found);
  has_failed_ |= !runs.append(found.data(), array.run_count);
  if (array.run_count == 0 || !checks_for(Checks::unset)) return;
  // The argument's type holds from where it points, up to the next argument of another type.
  const Word skipped = array.pointer - region.offset;
  const Part typed{entry.own.whole, entry.own.start + skipped,
                   std::min(entry.source.region.size, region.size - skipped)};
  array.taint = find_taint(copies_of(typed, array.pointer), entry.source.layout);
}

void Watch::after(Device& device) {
  if (!is_ready_ || !device.settle(patience_seconds) || !read(device, true)) return;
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
