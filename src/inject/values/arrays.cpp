#include "inject/values/arrays.h"
#include "inject/torch/operators.h"

namespace gputap::inject {
namespace {

// Libraries make descriptors for each launch, so a new one may displace an old. That one's memory
// then counts as untyped.
struct Described {
  Word digest;
  KnownArray* array;
};
constexpr size_t max_described = 65536;
constinit pthread_mutex_t described_mutex = PTHREAD_MUTEX_INITIALIZER;
constinit std::atomic<Described*> described{nullptr};

}  // namespace

KnownArray array_at(Word address) {
  const Allocation pool = allocation_at(address);
  const Allocation block = pool.size != 0 ? pool_part_at(address, pool) : Allocation{};
  if (block.size == 0) return {};
  const Word offset = address - block.start;
  if (const TensorView* tensor = torch::operand_at(address)) {
    return {address, tensor->rows().extent(), block,
            wire::plain_layout(tensor->scalar, tensor->scalars_per_element == 2), tensor->shape};
  }
  if (offset < block.used && offset % block.layout.stride == 0)
    return {address, block.used - offset, block, block.layout};
  return {address, block.size - offset, block};
}

void find_arrays(BlobSource arguments, Array<KnownArray>& arrays) {
  const auto* bytes = static_cast<const char*>(arguments.data);
  for (Word at = 0; at + sizeof(Word) <= arguments.size();) {
    KnownArray array;
    if (at + descriptor_bytes <= arguments.size()) array = array_described_by(bytes + at);
    if (array.size == 0) array = array_at(wire::load<Word>(bytes + at));
    array.argument_start = at;
    if (array.size != 0) arrays.append(array);
    at += array.argument_size;
  }
}

void descriptor_made(const void* descriptor, const KnownArray& array) {
  const Word key = digest(descriptor, descriptor_bytes);
  const Lock lock(described_mutex);
  if (described.load() == nullptr)
    described.store(static_cast<Described*>(std::calloc(max_described, sizeof(Described))));
  if (described.load() == nullptr) return;
  Described& slot = described.load()[key % max_described];
  std::free(slot.array);
  slot = {key, make<KnownArray>(array)};
}

KnownArray array_described_by(const void* descriptor) {
  if (described.load() == nullptr) return {};
  const Word key = digest(descriptor, descriptor_bytes);
  KnownArray array;
  {
    const Lock lock(described_mutex);
    const Described& slot = described.load()[key % max_described];
    if (slot.digest != key || slot.array == nullptr) return {};
    array = *slot.array;
  }
  array.block = pool_block_at(array.address);
  array.argument_size = descriptor_bytes;
  return array;
}

}  // namespace gputap::inject
