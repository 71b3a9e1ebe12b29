#include "trace/process_writer.h"

#include <fcntl.h>

#include "support/compression.h"
#include "support/error.h"

namespace gputap::trace {

std::string note_chunk(std::string_view key, std::string_view value) {
  std::string payload;
  compress_into(payload, fmt::format("{}\n{}", key, value));
  std::string chunk;
  frame_chunk({.kind = ChunkKind::note}, payload, chunk);
  return chunk;
}

ProcessWriter::ProcessWriter(const std::filesystem::path& path)
    : file_(path, O_WRONLY | O_CREAT | O_EXCL) {}

void ProcessWriter::write(const ProcessInfo& info) { write(ChunkKind::process, serialize(info)); }

void ProcessWriter::write(const Checkpoint& checkpoint) {
  write(ChunkKind::checkpoint, {reinterpret_cast<const char*>(&checkpoint), sizeof checkpoint});
}

void ProcessWriter::write_note(std::string_view key, std::string_view value) {
  append(note_chunk(key, value));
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

void ProcessWriter::replace(const std::function<std::string(const File&)>& rewrite) {
  const std::scoped_lock lock(mutex_);
  const fs::path path = file_.path();
  const std::string chunks = rewrite(File(path, O_RDONLY));
  // Under a name that counts as part of the trace, and that readers pass over.
  const fs::path draft = path.native() + std::string(contents_extension);
  const File file(draft, O_WRONLY | O_CREAT | O_TRUNC);
  try {
    file.write_at(0, chunks);
    if (rename(draft.c_str(), path.c_str()) != 0) throw SystemError("replace", path);
  } catch (const SystemError&) {
    unlink(draft.c_str());
    throw;
  }
  file_ = File(path, O_WRONLY);
  size_ = chunks.size();
}

}  // namespace gputap::trace
