#include "plain_trace.h"

#include <xxhash.h>

#include "support/compression.h"
#include "target.h"
#include "trace/contents.h"
#include "trace/samples.h"

namespace gputap::fuzz {
namespace {

using trace::ChunkHeader;
using trace::ChunkKind;

std::string compressed(std::string_view bytes) {
  std::string frame;
  compress_into(frame, bytes);
  return frame;
}

class Builder {
 public:
  explicit Builder(const std::filesystem::path& folder) : folder_(folder) {}

  void add(Part kind, std::string_view rest) {
    if (kind != Part::record) end_run();
    switch (kind) {
      case Part::manifest: return write_file(folder_ / trace::manifest_name, rest);
      case Part::description: return add_description(compressed(rest));
      case Part::process: return frame_chunk(ChunkKind::process, rest, calls_);
      case Part::checkpoint: return frame_chunk(ChunkKind::checkpoint, rest, calls_);
      case Part::note: return frame_chunk(ChunkKind::note, compressed(rest), calls_);
      case Part::sample_note: return frame_chunk(ChunkKind::note, compressed(rest), samples_);
      case Part::piece: return add_piece(rest.substr(0, wire::piece_bytes));
      case Part::thread: thread_ = take<uint32_t>(rest); return;
      case Part::record: return add_record(rest);
      case Part::packed: return add_packed(rest);
      case Part::chunk: return add_chunk(rest);
      case Part::bytes: calls_ += rest;
    }
  }

  void finish() {
    end_run();
    const trace::ProcessFiles files{folder_ / "host.1.1"};
    write_file(files.with(trace::calls_extension), calls_);
    if (!contents_.empty()) write_file(files.with(trace::contents_extension), contents_);
    if (!samples_.empty()) write_file(files.with(trace::samples_extension), samples_);
  }

 private:
  static void frame_chunk(ChunkKind kind, std::string_view payload, std::string& file) {
    trace::frame_chunk({.kind = kind}, payload, file);
  }

  static ChunkHeader take_header(std::string_view& rest) {
    auto header = take<ChunkHeader>(rest);
    header.magic = trace::chunk_magic;
    return header;
  }

  void add_description(const std::string& bytes) {
    write_file(folder_ / trace::description_name("api", bytes), bytes);
  }

  void add_piece(std::string_view bytes) {
    const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
    trace::frame_piece({hash.low64, hash.high64}, bytes, contents_);
  }

  void add_record(std::string_view rest) {
    const auto type = take<uint32_t>(rest);
    const auto ticks = take<uint64_t>(rest);
    rest = rest.substr(0, trace::max_chunk_words);
    const size_t words = wire::words_for(rest.size());
    run_.insert(run_.end(), {type | wire::Word{words} << 32, ticks});
    run_.resize(run_.size() + words);
    rest.copy(reinterpret_cast<char*>(run_.data() + run_.size() - words), rest.size());
    if (run_.size() > trace::max_chunk_words / 2) end_run();
  }

  void add_packed(std::string_view rest) {
    const ChunkHeader header = take_header(rest);
    const size_t claimed = take<uint16_t>(rest);
    const size_t first = std::min(claimed, rest.size());
    trace::frame_chunk(header, compressed(rest.substr(0, first)) + compressed(rest.substr(first)),
                       calls_);
  }

  void add_chunk(std::string_view rest) {
    const ChunkHeader header = take_header(rest);
    trace::frame_chunk(header, rest, header.kind == ChunkKind::piece ? contents_ : calls_);
  }

  void end_run() {
    if (run_.empty()) return;
    std::string payload;
    const trace::RunSummary run = trace::Packer().pack(run_, payload);
    trace::frame_chunk({.kind = ChunkKind::records,
                        .stream = thread_,
                        .thread = thread_,
                        .position = positions_[thread_],
                        .run = run},
                       payload, calls_);
    positions_[thread_] += run.words;
    run_.clear();
  }

  const std::filesystem::path& folder_;
  std::string calls_, contents_, samples_;
  uint32_t thread_ = 0;
  std::map<uint32_t, uint64_t> positions_;
  std::vector<wire::Word> run_;
};

}  // namespace

void write_trace(std::string_view parts, const std::filesystem::path& folder) {
  std::filesystem::create_directory(folder);
  Builder builder(folder);
  for (std::string_view part : parts_of(parts)) {
    const auto kind = take<Part>(part);
    builder.add(kind, part);
  }
  builder.finish();
}

}  // namespace gputap::fuzz
