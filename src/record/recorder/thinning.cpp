#include "record/recorder/thinning.h"

#include "record/recorder/spent_calls.h"
#include "support/compression.h"
#include "support/error.h"

namespace gputap::record {
namespace {

using trace::Chunk;
using trace::ChunkKind;
using trace::Record;
using wire::Word;

constexpr size_t kept_checkpoints = 16;  // At each end.
constexpr std::string_view notice =
    "'gputap check' has dropped most calls, to keep its trace small";

class StreamFilter {
 public:
  bool keeps(const Record& record, uint32_t thread, const SpentCalls& spent) {
    if (wire::is_entry(record.type)) {
      is_spent_ = std::ranges::binary_search(spent.calls, SpentCalls::Call{thread, record.ticks});
      open_.emplace_back(record.type, is_spent_);
      return !is_spent_;
    }
    if (wire::api_of(record.type) != 0) {
      is_spent_ = false;
      if (open_.empty() || open_.back().first + 1 != record.type) return true;
      is_spent_ = open_.back().second;
      open_.pop_back();
      return !is_spent_;
    }
    switch (record.type) {
      case wire::question: return false;
      case wire::launch:
      case wire::failure_site: return open_.empty() || !open_.back().second;
      case wire::opencl_kernel: return !is_spent_;
      default:
        return !wire::is_late(record.type) ||
               !std::ranges::binary_search(spent.commands, record.word(0));
    }
  }

 private:
  std::vector<std::pair<uint32_t, bool>> open_;  // Entry types, and whether they are spent.
  bool is_spent_ = false;                        // The last call to begin or end.
};

struct Stream {
  trace::ChunkHeader last;
  StreamFilter filter;
  std::vector<Word> kept;  // Not packed yet.
  std::vector<std::pair<trace::RunSummary, std::string>> runs;
  uint64_t packed_words = 0;

  uint64_t size() const { return packed_words + kept.size(); }

  void pack_while_over(size_t words, trace::Packer& packer) {
    while (kept.size() > words) {
      auto& [run, payload] = runs.emplace_back();
      run = packer.pack(kept, payload);
      payload.shrink_to_fit();
      packed_words += run.words;
      kept.erase(kept.begin(), kept.begin() + run.words);
    }
  }
};

void append_notice(std::vector<Word>& words, uint64_t ticks) {
  constexpr Word size = 1 + wire::words_for(notice.size());
  words.insert(words.end(), {size << 32 | wire::notice, ticks, notice.size()});
  words.resize(words.size() + size - 1);
  notice.copy(reinterpret_cast<char*>(&words[words.size() - (size - 1)]), notice.size());
}

// The stream must end where it did, as that is where the pool's blocks go on.
void frame_stream(const Stream& stream, std::string& out) {
  trace::ChunkHeader header{
      .kind = ChunkKind::records,
      .stream = stream.last.stream,
      .thread = stream.last.thread,
      .position = stream.last.position + stream.last.run.words - stream.size()};
  trace::frame_chunk(header, {}, out);
  for (const auto& [run, payload] : stream.runs) {
    header.run = run;
    trace::frame_chunk(header, payload, out);
    header.position += header.run.words;
  }
}

std::string without(const SpentCalls& spent, const File& file, bool needs_notice) {
  std::string out;
  std::map<uint32_t, Stream> streams;
  std::deque<std::string> checkpoints;
  std::string payload;
  std::vector<Word> words;
  trace::Packer packer;
  trace::Scan scan;
  trace::scan_chunks(file, scan, [&](const Chunk& chunk) {
    if (!trace::read_payload(file, chunk, payload))
      throw Error("{} is damaged", file.path().string());
    if (chunk.header.kind == ChunkKind::checkpoint) {
      trace::frame_chunk(chunk.header, payload, checkpoints.emplace_back());
      if (checkpoints.size() > 2 * kept_checkpoints)
        checkpoints.erase(checkpoints.begin() + kept_checkpoints);
    } else if (chunk.header.kind == ChunkKind::records) {
      Stream& stream = streams[chunk.header.stream];
      stream.last = chunk.header;
      if (chunk.header.run.words == 0) return;
      trace::unpack(payload, chunk.header.run.words, words);
      trace::for_each_record(words, [&](const Record& record) {
        if (stream.filter.keeps(record, chunk.header.thread, spent)) {
          const Word* end = record.words.data() + record.words.size();
          stream.kept.insert(stream.kept.end(), end - record.size(), end);
        }
      });
      stream.pack_while_over(trace::max_chunk_words, packer);
    } else {
      std::string text;
      std::string_view frame = payload;
      if (chunk.header.kind == ChunkKind::note)
        decompress_frame(frame, text, trace::max_chunk_bytes);
      if (!text.starts_with(model::ForgottenLaunches::note))
        trace::frame_chunk(chunk.header, payload, out);
    }
  });
  for (auto& [id, stream] : streams) {
    const bool has_room = stream.size() + 64 < stream.last.position;
    if (has_room && std::exchange(needs_notice, false))
      append_notice(stream.kept, stream.last.run.last_ticks);
    stream.pack_while_over(0, packer);
    frame_stream(stream, out);
  }
  for (const std::string& checkpoint : checkpoints) out += checkpoint;
  return out;
}

}  // namespace

void thin_out(const trace::ProcessFiles& files, const trace::InspectionRequest& request,
              trace::ProcessWriter& writer) {
  model::Trace trace(files.stem.parent_path());
  model::Playback playback(trace, files, {.mode = trace::ProcessReader::Mode::follow});
  SpentCalls spent(playback, request);
  playback.play_settled(spent);
  model::ForgottenLaunches launches = model::ForgottenLaunches::of(playback);
  const bool is_first = std::ranges::count(playback.catalog().notices, notice) == 0;
  spent.conclude(launches);
  if (spent.calls.empty() || playback.integrity().damaged_chunks != 0) return;
  writer.replace([&](const File& file) {
    return without(spent, file, is_first) +
           trace::note_chunk(model::ForgottenLaunches::note,
                             {reinterpret_cast<const char*>(&launches), sizeof launches});
  });
}

}  // namespace gputap::record
