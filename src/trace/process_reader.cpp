#include "trace/process_reader.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>

#include <algorithm>

#include "support/error.h"
#include "support/text.h"
#include "trace/undrained.h"

namespace gputap::trace {

// The pool is read before the file: a block that is drained in between is then found in the file.
ProcessReader::ProcessReader(ProcessFiles files, Mode mode)
    : files_(std::move(files)), mode_(mode) {
  info_ = {files_.host, files_.pid};
  std::vector<Run> blocks = mode == Mode::snapshot ? copy_pool() : std::vector<Run>();
  const fs::path path = files_.with(calls_extension);
  if (fs::is_regular_file(path)) file_ = File(path, O_RDONLY);
  refresh();
  add_pool_runs(std::move(blocks));
}

void ProcessReader::refresh() {
  if (!file_) return;
  uint64_t end = scan_.end;
  scan_chunks(file_, scan_, [&](const Chunk& chunk) {
    if (chunk.offset > end) count_damage(chunk.offset - end);
    end = scan_.end;
    add(chunk);
  });
}

void ProcessReader::add(const Chunk& chunk) {
  if (chunk.header.kind == ChunkKind::records) {
    add_run({chunk});
  } else if (!read_small_chunk(chunk)) {
    count_damage(sizeof chunk.header + chunk.header.size);
  }
}

void ProcessReader::add_run(Run run) {
  const ChunkHeader& header = run.chunk.header;
  uint64_t& end = stream_ends_[header.stream];
  // A run of no words says that what came before it was left out on purpose.
  holes_ += header.position > end && header.run.words != 0 ? 1 : 0;
  end = header.position + header.run.words;
  runs_.push_back(std::move(run));
}

bool ProcessReader::read_small_chunk(const Chunk& chunk) try {
  if (!read_payload(file_, chunk, payload_)) return false;
  if (chunk.header.kind == ChunkKind::process) {
    const std::optional<ProcessInfo> info = parse_process_info(payload_);
    info_ = info.value_or(info_);
    return info.has_value();
  }
  if (chunk.header.kind == ChunkKind::checkpoint) {
    last_checkpoint_ = Blob{payload_}.at<Checkpoint>(0);
    clock_.add(last_checkpoint_.ticks, last_checkpoint_.monotonic_ns);
    closed_ = last_checkpoint_.is_last != 0;
  } else if (chunk.header.kind == ChunkKind::note && mode_ != Mode::runs_only) {
    std::optional<Note> note = note_reader_.unpack(payload_);
    if (!note) return false;
    notes_[note->key] = std::move(note->value);
  }
  return true;
} catch (const Error&) {
  return false;
}

std::vector<Run> ProcessReader::copy_pool() try {
  const fs::path path = files_.with(pool_extension);
  const MappedFile mapping(path);
  if (mapping.bytes().size() < wire::pool_bytes(0)) return {};
  const auto& pool = *reinterpret_cast<const wire::Pool*>(mapping.bytes().data());
  if (pool.magic != wire::pool_magic) return {};
  integrity_.running =
      flock(File(path, O_RDONLY).descriptor(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  const size_t block_count = mapping.bytes().size() / wire::block_bytes - 1;
  has_pool_ = integrity_.running || block_count >= pool.block_count.load();
  integrity_.lost_calls = pool.lost_calls.load();
  integrity_.ending = pool.ending.load();
  std::vector<Run> blocks;
  for (const BlockState& block : blocks_in_use(pool, block_count)) {
    const Words words = words_from(pool, block, block.position);
    Run run{{{.stream = block.stream, .thread = block.thread, .position = block.position}},
            {words.begin(), words.end()}};
    std::atomic_thread_fence(std::memory_order_acquire);
    const wire::Block& now = pool.blocks()[block.index];
    const bool reused = now.used.load() < block.used || now.stream != block.stream ||
                        now.position != block.position;
    if (!reused) blocks.push_back(std::move(run));
  }
  return blocks;
} catch (const SystemError& error) {
  if (error.code() != ENOENT) throw;
  return {};
}

void ProcessReader::add_pool_runs(std::vector<Run> blocks) {
  Packer summarizer;
  for (Run& run : blocks) {
    ChunkHeader& header = run.chunk.header;
    std::vector<Word>& words = run.from_pool;
    const uint64_t end = stream_ends_[header.stream];
    // The thread moved on while its blocks were being copied, so the snapshot ends before this.
    if (integrity_.running && header.position > end) continue;
    const uint64_t drained = std::max(end, header.position) - header.position;
    if (drained >= words.size()) continue;
    words.erase(words.begin(), words.begin() + drained);
    header.position += drained;
    payload_.clear();
    header.run = summarizer.pack(words, payload_);
    if (header.run.words < words.size())
      count_damage((words.size() - header.run.words) * sizeof(Word));
    words.resize(header.run.words);
    if (!words.empty()) add_run(std::move(run));
  }
}

void ProcessReader::load(size_t index, std::vector<Word>& words) {
  Run& run = runs_[index];
  if (!run.from_pool.empty()) {
    words = run.from_pool;
    return;
  }
  if (!run.damaged && unpack_run(index, words)) return;
  words.clear();
  if (std::exchange(run.damaged, true)) return;
  count_damage(sizeof run.chunk.header + run.chunk.header.size);
  integrity_.damaged_calls += run.chunk.header.run.calls;
}

bool ProcessReader::unpack_run(size_t index, std::vector<Word>& words) const try {
  thread_local std::string payload;
  const Run& run = runs_[index];
  if (!run.from_pool.empty() || !read_payload(file_, run.chunk, payload)) return false;
  unpack(payload, run.chunk.header.run.words, words);
  return true;
} catch (const Error&) {
  return false;
}

uint64_t ProcessReader::call_count() const {
  uint64_t calls = 0;
  for (const Run& run : runs_) calls += run.chunk.header.run.calls;
  return calls;
}

void ProcessReader::count_damage(uint64_t bytes) {
  ++integrity_.damaged_chunks;
  integrity_.damaged_bytes += bytes;
}

std::optional<uint64_t> ProcessReader::noted_number(const char* key) const {
  const auto note = notes_.find(key);
  return note != notes_.end() ? parse_number<uint64_t>(note->second) : std::nullopt;
}

bool ProcessReader::has_cut_contents() const {
  const fs::path path = files_.with(contents_extension);
  const File contents = fs::is_regular_file(path) ? File(path, O_RDONLY) : File();
  if (const auto written = noted_number(contents_size_note))
    return (contents ? contents.size() : 0) < *written;
  if (!closed_ || !contents) return false;
  Scan scan;
  scan_chunks(contents, scan, [](const Chunk& /*chunk*/) {});
  return scan.trailing_bytes != 0;
}

Integrity ProcessReader::integrity() const {
  Integrity result = integrity_;
  result.lost_calls =
      std::max({result.lost_calls, last_checkpoint_.lost_calls, files_.lost_calls.value_or(0)});
  if (closed_) result.ending = last_checkpoint_.ending;
  // A marker comes with no word on the ending, and a death is not to be made up.
  if (files_.lost_calls) result.ending = wire::Ending::exit;
  result.unrecorded = files_.lost_calls && !file_;
  result.running = result.running && !closed_;
  result.cut = !closed_ && !has_pool_ && !files_.lost_calls;
  if (closed_ && scan_.trailing_bytes != 0) {
    ++result.damaged_chunks;
    result.damaged_bytes += scan_.trailing_bytes;
  }
  // Damage that was seen explains the holes; otherwise whole chunks have gone.
  if (result.damaged_chunks == 0) result.damaged_chunks = holes_;
  result.signal = static_cast<int>(noted_number(signal_note).value_or(0));
  result.exit_status = static_cast<int>(noted_number(exit_status_note).value_or(0));
  const int status = files_.wait_status.value_or(0);
  if (WIFSIGNALED(status) && result.ending != wire::Ending::exec) result.signal = WTERMSIG(status);
  return result;
}

}  // namespace gputap::trace
