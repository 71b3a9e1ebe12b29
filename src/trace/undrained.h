// What a pool holds that its file does not. The recorder and readers both go by this.
#pragma once

#include <vector>

#include "trace/record.h"
#include "wire/pool.h"

namespace gputap::trace {

struct BlockState {
  uint32_t index;
  uint32_t stream;
  uint32_t thread;
  uint32_t used;
  uint64_t position;
  bool sealed;
  bool ends_stream;

  uint64_t end() const { return position + used; }
};

// The blocks that hold records, in order of stream and position. The program may be writing.
std::vector<BlockState> blocks_in_use(const wire::Pool& pool, size_t block_count);

// The block's words from the stream's `position` on; none unless that lies within it.
Words words_from(const wire::Pool& pool, const BlockState& block, uint64_t position);

}  // namespace gputap::trace
