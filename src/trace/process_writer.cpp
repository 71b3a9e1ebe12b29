#include "trace/process_writer.h"

#include <fcntl.h>

#include "support/compression.h"
#include "support/error.h"

namespace gputap::trace {

ProcessWriter::ProcessWriter(const std::filesystem::path& path)
    : file_(path, O_WRONLY | O_CREAT | O_EXCL) {}

void ProcessWriter::write(const ProcessInfo& info) { write(ChunkKind::process, serialize(info)); }

void ProcessWriter::write(const Checkpoint& checkpoint) {
  write(ChunkKind::checkpoint, {reinterpret_cast<const char*>(&checkpoint), sizeof checkpoint});
}

void ProcessWriter::write_note(std::string_view key, std::string_view value) {
  std::string payload;
  compress_into(payload, fmt::format("{}\n{}", key, value));
  write(ChunkKind::note, payload);
}

void ProcessWriter::write(ChunkKind kind, std::string_view payload) {
  std::string chunk;
  frame_chunk({.kind = kind}, payload, chunk);
  append(chunk);
}

void ProcessWriter::append(std::string_view chunks) {
  const std::scoped_lock lock(mutex_);
  try {
    file_.write_at(size_, chunks);
    size_ += chunks.size();
  } catch (const SystemError&) {
    std::ignore = ftruncate(file_.descriptor(), size_);
    throw;
  }
}

}  // namespace gputap::trace
