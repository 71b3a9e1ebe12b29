#pragma once

#include "support/file.h"
#include "trace/directory.h"
#include "wire/pool.h"

namespace gputap::record {

// The recorder's side of one process's pool. The thread that makes it must also destroy it.
class PoolFile {
 public:
  // It is a file in the trace if that is on a local disk with room, and otherwise plain memory.
  explicit PoolFile(const trace::ProcessFiles& files);
  PoolFile(const PoolFile&) = delete;
  ~PoolFile();

  wire::Pool& pool() { return *pool_; }
  size_t block_count() const { return block_count_; }
  bool is_in_trace() const { return in_trace_; }

  // The locked file to hand to the process.
  File open_for_process() const;
  bool process_has_ended() const;

  // False if there is no room.
  bool grow(size_t blocks);
  void free_block(uint32_t index);
  void remove();

 private:
  bool reserve(size_t blocks) const;
  void publish_blocks(size_t count);

  File file_;
  bool in_trace_ = false;
  wire::Pool* pool_ = nullptr;
  size_t block_count_ = 0;
};

// Whether the time stamp counter runs steadily, and alike on all cores.
bool tsc_is_reliable();
bool is_on_local_disk(const std::filesystem::path& directory);

}  // namespace gputap::record
