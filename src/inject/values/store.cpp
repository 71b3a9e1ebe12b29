#include "inject/values/store.h"

#include <utility>

#include "inject/core/own_work.h"
#include "inject/values/scanning.h"

namespace gputap::inject {
namespace {

using wire::Digest;

// What this process's trace holds. It is exact, as forgetting would store a piece twice.
class DigestSet {
 public:
  // False if it was there already.
  bool insert(const Digest& digest) {
    if (epoch_ != process.epoch.load()) *this = {process.epoch.load()};
    if (2 * (count_ + 1) > slots_.size() && !grow()) return true;
    Digest& slot = slot_for(slots_, digest);
    count_ += slot == digest ? 0 : 1;
    return std::exchange(slot, digest) != digest;
  }

  bool contains(const Digest& digest) const {
    return epoch_ == process.epoch.load() && count_ != 0 && slot_for(slots_, digest) == digest;
  }

  uint32_t epoch_ = 0;
  size_t count_ = 0;
  Array<Digest> slots_{};

 private:
  static Digest& slot_for(const Array<Digest>& slots, const Digest& digest) {
    size_t index = digest.low % slots.size();
    while (slots[index] != digest && slots[index] != Digest{}) index = (index + 1) % slots.size();
    return slots[index];
  }

  bool grow() {
    Array<Digest> larger;
    if (!larger.resize(std::max<size_t>(4096, 2 * slots_.size()))) return false;
    std::fill(larger.begin(), larger.end(), Digest{});
    for (const Digest& digest : slots_) {
      if (digest != Digest{}) slot_for(larger, digest) = digest;
    }
    std::exchange(slots_, larger).release();
    return true;
  }
};

constinit DigestSet stored;

}  // namespace

bool is_piece_stored(const Digest& digest) {
  const WaitingLock lock(process.ring_lock);
  return stored.contains(digest);
}

void store_piece(const Digest& digest, const void* bytes, size_t size) {
  wire::ContentRing* ring = process.ring;
  if (ring == nullptr) return;
  const WaitingLock lock(process.ring_lock);
  const uint32_t next = ring->written.load();
  for (uint32_t done = 0; next - (done = ring->stored.load()) == ring->slots.size();) {
    if (!recorder_is_working(*process.pool)) return;
    wire::sleep_while(ring->stored, done, 20);
  }
  if (!stored.insert(digest)) return;
  wire::ContentRing::Slot& slot = ring->slots[next % ring->slots.size()];
  slot.digest = digest;
  slot.size = size;
  std::memcpy(slot.bytes.data(), bytes, size);
  ring->written.store(next + 1);
  if (ring->stored.load() == next) wire::wake(ring->written);
}

Digest root_digest(const Array<Digest>& pieces, bool store) {
  if (pieces.size() <= 1) return pieces.size() == 1 ? pieces[0] : Digest{};
  constexpr size_t per_piece = wire::piece_bytes / sizeof(Digest);
  LocalArray<Digest> above;
  for (size_t first = 0; first < pieces.size(); first += per_piece) {
    const size_t size = std::min(per_piece, pieces.size() - first) * sizeof(Digest);
    const Digest digest = scanner().digest(&pieces[first], size);
    if (store) store_piece(digest, &pieces[first], size);
    above.append(digest);
  }
  return root_digest(above, store);
}

}  // namespace gputap::inject
