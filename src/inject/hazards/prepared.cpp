#include "inject/hazards/prepared.h"

#include "inject/core/containers.h"
#include "inject/core/own_work.h"
#include "inject/values/claims.h"

namespace gputap::inject {
namespace {

// GPUs' allocators round to this, so the next allocation starts where the guard zone ends.
constexpr Word allocation_granule = 512;
constexpr size_t poison_piece_bytes = 65536;

constinit pthread_mutex_t prepared_mutex = PTHREAD_MUTEX_INITIALIZER;
constinit HandleMap<Prepared> prepared_memory;
constinit HandleMap<std::atomic<void*>> starts_by_guard_end;
constinit HandleMap<std::atomic<uint32_t>> block_tags;
constinit std::atomic<uint32_t> poison_tags{0};
constinit std::atomic<uint32_t> guard_count{0};

// Finite as any float, so that a kernel that only reads too far makes no NaN. Allocations differ in
// it, or a copy from one guard zone to another would change nothing.
char new_guard_byte() { return static_cast<char>(0xa0 + guard_count++ % 11); }

void fill_with_poison(char* bytes, size_t size, uint32_t tag) {
  const std::array words{wire::poison_words[0] | tag, wire::poison_words[1] | tag};
  const size_t whole = size - size % sizeof words;
  for (size_t at = 0; at < whole; at += sizeof words)
    std::memcpy(bytes + at, words.data(), sizeof words);
  std::memcpy(bytes + whole, words.data(), size - whole);
}

Prepared find_prepared(const void* handle) {
  const Prepared* known = prepared_memory.find(handle);
  if (known == nullptr) return {};
  const Lock lock(prepared_mutex);
  return *known;
}

}  // namespace

Word guarded_size(Word size) {
  if (size == 0 || size > SIZE_MAX / 2 || !prepares_memory()) return size;
  return (size + allocation_granule - 1) / allocation_granule * allocation_granule +
         zone_bytes(size);
}

void take_turn(const void* owner) {
  const wire::Region turn{.memory = 1, .size = 1};
  claim(owner, {&turn, 1});
}

uint32_t new_poison_tag() {
  // One allocation's poison plus one must not be the next one's, or storing it would change
  // nothing.
  constexpr uint32_t step = 53;
  return checks_for(wire::Checks::unset) ? 1 + poison_tags++ * step % wire::poison_tag_mask : 0;
}

void write_prepared(const Prepared& memory, const void* contents, char* whole) {
  char* const own = whole + memory.below;
  const char guard_byte = new_guard_byte();
  std::memset(whole, guard_byte, memory.below);
  std::memset(own + memory.size, guard_byte, memory.above);
  if (contents != nullptr) {
    std::memcpy(own, contents, memory.size);
  } else if (memory.tag != 0) {
    fill_with_poison(own, memory.size, memory.tag);
  } else {
    std::memset(own, 0, memory.size);
  }
}

void note_prepared(const void* handle, const Prepared& memory) {
  Prepared* known = prepared_memory.find_or_add(handle);
  const Lock lock(prepared_mutex);
  if (known != nullptr) *known = memory;
}

void forget_prepared(const void* handle) {
  if (prepared_memory.find(handle) != nullptr) note_prepared(handle, {});
}

Prepared prepared_at(Word handle, Word size) {
  const Prepared memory = find_prepared(reinterpret_cast<void*>(handle));
  return memory.size == size && size != 0 ? memory
                                          : Prepared{reinterpret_cast<void*>(handle), size};
}

Prepared prepared_below(Word address) {
  const std::atomic<void*>* start = starts_by_guard_end.find(reinterpret_cast<void*>(address));
  const Prepared memory = start != nullptr ? find_prepared(start->load()) : Prepared{};
  return word(memory.whole) + memory.size + memory.above == address ? memory : Prepared{};
}

bool write_poison(Copier& copier, const Allocation& memory, uint32_t tag) {
  auto* const start = reinterpret_cast<char*>(memory.start);
  LocalArray<char> piece;
  if (!piece.resize(std::min(poison_piece_bytes, memory.size))) return false;
  fill_with_poison(piece.begin(), piece.size(), tag);
  bool is_written = copier.copy(start, piece.begin(), piece.size());
  // The rest is doubled on the device, so only one piece crosses the bus.
  for (Word done = piece.size(); is_written && done < memory.size; done *= 2)
    is_written = copier.copy(start + done, start, std::min(done, memory.size - done));
  return is_written;
}

void prepare_allocation(Copier& copier, void* start, Word size, PoisonBlock poison_block) {
  const KeepErrno keep_errno;
  const OwnWork own_work;
  Prepared memory{start, size, 0, guarded_size(size) - size, new_poison_tag(), poison_block};
  char* const end = static_cast<char*>(start) + size;
  LocalArray<char> guard;
  if (!guard.resize(memory.above)) return;
  std::ranges::fill(guard, new_guard_byte());
  if (!copier.copy(end, guard.begin(), guard.size())) return;
  if (memory.tag != 0 && !write_poison(copier, {word(start), size}, memory.tag)) memory.tag = 0;
  note_prepared(start, memory);
  if (auto* known = starts_by_guard_end.find_or_add(end + memory.above)) known->store(start);
}

Word unguarded_size(Word address, Word size) {
  const Allocation memory = inspecting() ? allocation_at(address) : Allocation{};
  return memory.size != 0 && prepared_at(memory.start, memory.size).above != 0 ? memory.size : size;
}

void prepare_pool_block(const Allocation& block) {
  if (!checks_for(wire::Checks::unset)) return;
  const KeepErrno keep_errno;
  const OwnWork own_work;
  const Allocation around = allocation_at(block.start);
  const PoisonBlock poison = prepared_at(around.start, around.size).poison_block;
  const uint32_t tag = new_poison_tag();
  take_turn(&block);
  const bool is_poisoned = poison != nullptr &&
                           process.pool->inspection.mode.load() != wire::Inspection::none &&
                           poison(block, tag);
  release_claims(&block);
  if (auto* known = block_tags.find_or_add(reinterpret_cast<void*>(block.start)))
    known->store(is_poisoned ? tag : 0);
}

uint32_t poison_tag_of_block(Word start) {
  const std::atomic<uint32_t>* known = block_tags.find(reinterpret_cast<void*>(start));
  return known != nullptr ? known->load() : 0;
}

}  // namespace gputap::inject
