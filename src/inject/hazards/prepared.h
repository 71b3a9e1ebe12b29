// New memory gets guard zones and poison, while `check` looks for what they show.
#pragma once

#include "inject/values/allocations.h"
#include "wire/hazards.h"

namespace gputap::inject {

// Whether any of these wire::Checks is on.
inline bool checks_for(uint32_t checks) {
  return inspecting() && (process.pool->inspection.checks & checks) != 0;
}
// It attaches, as an allocation may be the first call.
inline bool prepares_memory() {
  return attach() != nullptr && checks_for(wire::Checks::bounds | wire::Checks::unset);
}

// How far from an array of this size writes are looked for. A multiple of any device's alignment.
constexpr Word zone_bytes(Word size) { return std::clamp<Word>(size / 4096 * 4096, 4096, 65536); }
// What to ask of an allocator that returns an address. It is `size` itself if nothing is prepared.
Word guarded_size(Word size);

// Poisons a block of a pool whose memory an API allocated, once no earlier work can be using it.
using PoisonBlock = bool (*)(const Allocation& block, uint32_t tag);

struct Prepared {
  void* whole = nullptr;  // The API's handle or address for it with its guard zones.
  Word size = 0;
  Word below = 0;  // The sizes of the guard zones.
  Word above = 0;
  uint32_t tag = 0;  // Of its poison, or zero.
  PoisonBlock poison_block = nullptr;
};

// One thread at a time watches a launch or poisons a block, or it would take another's write for an
// overrun. The turn lasts until `release_claims`.
void take_turn(const void* owner);

// Zero unless uninitialized memory is looked for.
uint32_t new_poison_tag();
// Makes the first contents of the whole. Without `contents` the program's part gets poison or
// zeros.
void write_prepared(const Prepared& memory, const void* contents, char* whole);

void note_prepared(const void* handle, const Prepared& memory);
void forget_prepared(const void* handle);
// Its `whole` is the handle itself if it was not prepared.
Prepared prepared_at(Word handle, Word size);
// The allocation whose guard zone ends at this address. Of size zero if there is none.
Prepared prepared_below(Word address);

// Copies to a device address, from the host or from the same allocation.
class Copier {
 public:
  // Returns once the bytes have arrived.
  virtual bool copy(void* to, const void* from, size_t size) = 0;

 protected:
  ~Copier() = default;
};

// For an allocation of `guarded_size(size)` bytes. Its one guard zone is at the end, so the program
// gets the driver's own address, and can pass it to any call.
void prepare_allocation(Copier& copier, void* start, Word size, PoisonBlock poison_block = nullptr);
// The size that the program asked for, given what a driver says of the allocation around `address`.
Word unguarded_size(Word address, Word size);

bool write_poison(Copier& copier, const Allocation& memory, uint32_t tag);
void prepare_pool_block(const Allocation& block);
uint32_t poison_tag_of_block(Word start);

}  // namespace gputap::inject
