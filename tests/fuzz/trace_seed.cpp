// Usage: trace_seed TRACE FOLDER. Writes each process as a plain trace. Descriptions are cut down
// to what its records use, since parsing a whole one would take most of the fuzzer's time.
#include <fcntl.h>

#include "model/trace.h"
#include "plain_trace.h"
#include "support/compression.h"
#include "target.h"
#include "trace/contents.h"
#include "trace/record_merger.h"
#include "trace/samples.h"

namespace gputap::fuzz {
namespace {

using trace::ChunkKind;

constexpr int most_of_a_type = 4;
constexpr size_t most_enumerators = 6;
constexpr size_t largest_part = 6000;

template <typename Value>
std::string bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string take_frame(std::string_view& frames) {
  std::string bytes;
  decompress_frame(frames, bytes, trace::max_chunk_bytes);
  return bytes;
}

std::string decompressed(std::string_view frame) { return take_frame(frame); }

class Seed {
 public:
  Seed(model::Trace& trace, const trace::ProcessFiles& files) : trace_(trace), files_(files) {
    add(Part::manifest, serialize(trace.directory().manifest().value_or(trace::Manifest())));
    for (const auto& extension :
         {trace::calls_extension, trace::contents_extension, trace::samples_extension}) {
      if (exists(files.with(extension))) add_chunks(File(files.with(extension), O_RDONLY));
    }
    add_records();
    for (const auto& [id, kept] : kept_) add(Part::description, decompressed(serialize(kept.api)));
  }

  const std::string& bytes() const { return bytes_; }

 private:
  struct Kept {
    apigen::Description api;
    std::map<uint32_t, uint32_t> functions;  // From the old index to the new.
    std::map<int, int> types;
  };

  void add(Part kind, std::string_view bytes) {
    if (bytes.size() > largest_part && kind != Part::description) return;
    (bytes_ += static_cast<char>(kind)).append(bytes).append(separator);
  }

  void add_chunks(const File& file) {
    const bool is_samples = file.path().extension() == trace::samples_extension;
    trace::Scan scan;
    std::string payload;
    scan_chunks(file, scan, [&](const trace::Chunk& chunk) {
      const trace::ChunkHeader& header = chunk.header;
      read_payload(file, chunk, payload);
      if (header.kind == ChunkKind::process) add(Part::process, payload);
      if (header.kind == ChunkKind::checkpoint) add(Part::checkpoint, payload);
      if (header.kind == ChunkKind::note)
        add(is_samples ? Part::sample_note : Part::note, decompressed(payload));
      if (header.kind == ChunkKind::piece) add(Part::chunk, bytes_of(header) + payload);
    });
  }

  void add_records() {
    trace::ProcessReader reader(files_);
    std::map<uint32_t, int> counts;
    std::optional<uint32_t> last_thread;
    trace::RecordMerger(reader).read(UINT64_MAX, [&](uint32_t thread, const trace::Record& record) {
      if (++counts[record.type] > most_of_a_type * (wire::is_late(record.type) ? 4 : 1))
        return true;
      if (std::exchange(last_thread, thread) != thread) add(Part::thread, bytes_of(thread));
      const std::string words(reinterpret_cast<const char*>(record.words.data()),
                              record.words.size_bytes());
      add(Part::record, bytes_of(renumbered(record.type)) + bytes_of(record.ticks) + words);
      return true;
    });
    add_packed();
  }

  // A few records that stay packed, for the unpacker's sake.
  void add_packed() {
    std::vector<wire::Word> words;
    for (wire::Word i = 0; i < 4; ++i)
      words.insert(words.end(), {wire::mark | 2ULL << 32, i, 0, i});
    std::string payload;
    const trace::ChunkHeader header{
        .kind = ChunkKind::records, .stream = 7, .run = trace::Packer().pack(words, payload)};
    std::string_view frames = payload;
    const std::string first = take_frame(frames);
    add(Part::packed,
        bytes_of(header) + bytes_of<uint16_t>(first.size()) + first + take_frame(frames));
  }

  uint32_t renumbered(uint32_t type) {
    const apigen::Description* whole = trace_.description(wire::api_of(type));
    if (wire::api_of(type) == 0 || whole == nullptr) return type;
    Kept& kept =
        kept_.try_emplace(whole->id, Kept{{whole->name, whole->id, {}, {}, whole->handles}})
            .first->second;
    const auto [entry, is_new] =
        kept.functions.try_emplace(wire::function_of(type), kept.api.functions.size());
    if (is_new) keep(whole->functions.at(entry->first), *whole, kept);
    return wire::entry_type(whole->id, entry->second) | (type & 1);
  }

  static void keep(apigen::Function function, const apigen::Description& whole, Kept& kept) {
    const auto keep_type = [&](int& index) {
      if (index == apigen::none) return;
      const auto [entry, is_new] = kept.types.try_emplace(index, kept.api.types.size());
      if (is_new) {
        auto& enumerators = kept.api.types.emplace_back(whole.types[index]).enumerators;
        enumerators.resize(std::min(enumerators.size(), most_enumerators));
      }
      index = entry->second;
    };
    keep_type(function.result_type);
    keep_type(function.status_type);
    for (apigen::Parameter& parameter : function.parameters) {
      keep_type(parameter.type);
      keep_type(parameter.element);
    }
    kept.api.functions.push_back(std::move(function));
  }

  model::Trace& trace_;
  const trace::ProcessFiles& files_;
  std::map<uint32_t, Kept> kept_;
  std::string bytes_;
};

}  // namespace
}  // namespace gputap::fuzz

int main(int /*argc*/, char** argv) {
  gputap::model::Trace trace(argv[1]);
  for (const gputap::trace::ProcessFiles& files : trace.directory().processes()) {
    gputap::write_file(argv[2] / files.stem.filename(), gputap::fuzz::Seed(trace, files).bytes());
  }
}
