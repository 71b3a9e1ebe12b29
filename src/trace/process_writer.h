#pragma once

#include <mutex>

#include "trace/chunk.h"
#include "trace/directory.h"

namespace gputap::trace {

// Appends chunks to a process's file, from any thread. A write that fails throws SystemError and
// leaves the file as it was.
class ProcessWriter {
 public:
  explicit ProcessWriter(const std::filesystem::path& path);

  void write(const ProcessInfo& info);
  void write(const Checkpoint& checkpoint);
  void write_note(std::string_view key, std::string_view value);
  // Chunks from frame_chunk.
  void append(std::string_view chunks);

 private:
  void write(ChunkKind kind, std::string_view payload);

  File file_;
  std::mutex mutex_;
  uint64_t size_ = 0;
};

}  // namespace gputap::trace
