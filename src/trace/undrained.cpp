#include "trace/undrained.h"

#include <algorithm>

namespace gputap::trace {

std::vector<BlockState> blocks_in_use(const wire::Pool& pool, size_t block_count) {
  std::vector<BlockState> blocks;
  for (uint32_t index = 0; index < std::min(block_count, wire::max_blocks); ++index) {
    const auto is_set = [index](const wire::BlockBitmap& bits) {
      return (bits[index / 64].load() >> index % 64 & 1) != 0;
    };
    if (is_set(pool.free)) continue;
    const bool sealed =
        is_set(pool.sealed);  // Read first, so that a sealed block's count is final.
    const wire::Block& block = pool.blocks()[index];
    const uint32_t used = block.used.load(std::memory_order_acquire);
    if (used == 0 || used > block.words.size()) continue;
    blocks.push_back({index, block.stream, block.thread, used, block.position, sealed,
                      sealed && block.ends_stream != 0});
  }
  std::ranges::sort(blocks, {},
                    [](const BlockState& b) { return std::pair(b.stream, b.position); });
  return blocks;
}

Words words_from(const wire::Pool& pool, const BlockState& block, uint64_t position) {
  if (position < block.position || position >= block.end()) return {};
  return Words(pool.blocks()[block.index].words.data(), block.used)
      .subspan(position - block.position);
}

}  // namespace gputap::trace
