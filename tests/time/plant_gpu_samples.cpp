// Usage: plant_gpu_samples CUBIN TRACE. Makes the trace that a GPU would give if it sampled each
// instruction of each kernel three times.
#include <unistd.h>

#include "binary/elf_image.h"
#include "trace/process_writer.h"
#include "wire/samples.h"

using namespace gputap;
using wire::Word;

namespace {

void add(std::vector<Word>& stream, uint32_t type, std::vector<Word> words,
         const std::vector<std::string_view>& blobs = {}) {
  for (const std::string_view blob : blobs) {
    words.push_back(blob.size());
    words.resize(words.size() + wire::words_for(blob.size()));
    blob.copy(reinterpret_cast<char*>(&words[words.size() - wire::words_for(blob.size())]),
              blob.size());
  }
  // As fragments, which any record may travel in.
  words.insert(words.begin(), {type | Word{words.size()} << 32, 1});
  for (size_t at = 0; at < words.size(); at += 512) {
    const size_t size = std::min<size_t>(512, words.size() - at);
    stream.insert(stream.end(), {wire::fragment | Word{size + 3} << 32, 1, Word{at == 0},
                                 Word{at + size == words.size()}, size * sizeof(Word)});
    stream.insert(stream.end(), &words[at], &words[at] + size);
  }
}

}  // namespace

int main(int /*argc*/, char** argv) {
  constexpr Word id = 7, digest = 9;
  const std::string cubin = read_file(argv[1]);
  std::vector<Word> stream;
  add(stream, wire::stall_reason, {0}, {"smsp__pcsamp_sample_count"});
  add(stream, wire::stall_reason, {1}, {"smsp__pcsamp_warps_issue_stalled_wait"});
  add(stream, wire::stall_reason, {2}, {"smsp__pcsamp_warps_issue_stalled_wait_not_issued"});
  add(stream, wire::stall_reason, {3}, {"smsp__pcsamp_warps_issue_stalled_selected"});
  add(stream, wire::code, {digest}, {cubin});
  add(stream, wire::sampled_code, {id, digest});
  for (const binary::ElfImage::Symbol& symbol : binary::ElfImage(cubin).symbols()) {
    if (!symbol.is_function() || !symbol.is_defined()) continue;
    std::vector<wire::GpuSamples> samples;
    for (uint64_t at = 0; at < symbol.st_size; at += 16)
      samples.insert(samples.end(), {{at, 0, 3}, {at, 1, 2}, {at, 2, 1}, {at, 3, 1}});
    add(stream, wire::gpu_samples, {id},
        {symbol.name,
         {reinterpret_cast<const char*>(samples.data()), samples.size() * sizeof samples[0]}});
  }

  std::filesystem::create_directory(argv[2]);
  write_file(std::filesystem::path(argv[2]) / trace::manifest_name,
             trace::serialize(trace::Manifest{"0", {"planted"}}));
  trace::ProcessWriter writer(trace::name_process(argv[2], getpid()).with(trace::calls_extension));
  std::string payload, chunk;
  const trace::RunSummary run = trace::Packer().pack(stream, payload);
  trace::frame_chunk({.kind = trace::ChunkKind::records, .run = run}, payload, chunk);
  writer.append(chunk);
  writer.write(trace::Checkpoint{2, 2, 0, 1, wire::Ending::exit});
}
