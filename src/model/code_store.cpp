#include "model/code_store.h"

#include <mutex>
#include <unordered_map>

#include "trace/process_reader.h"

namespace gputap::model {
namespace {

// The processes of a job mostly load the same code, and one copy serves them all.
std::shared_ptr<const std::string> shared_copy(trace::Word digest, std::string code) {
  static std::mutex mutex;
  static std::unordered_map<trace::Word, std::weak_ptr<const std::string>> copies;
  const std::scoped_lock lock(mutex);
  std::weak_ptr<const std::string>& known = copies[digest];
  std::shared_ptr<const std::string> copy = known.lock();
  if (copy == nullptr || *copy != code)
    known = copy = std::make_shared<const std::string>(std::move(code));
  return copy;
}

}  // namespace

std::string CodeStore::read(trace::Word digest) const {
  const auto ticks = ticks_.find(digest);
  if (ticks == ticks_.end()) return {};
  trace::ProcessReader& reader = runs_();
  std::unordered_map<uint32_t, trace::Reassembler> streams;
  std::vector<trace::Word> words;
  std::optional<std::string> code;
  for (size_t run = 0; run < reader.runs().size() && !code; ++run) {
    const trace::ChunkHeader& header = reader.runs()[run].chunk.header;
    if (header.run.last_ticks < ticks->second) continue;
    reader.load(run, words);
    if (words.empty()) streams.erase(header.stream);
    trace::for_each_record(words, [&](const trace::Record& record) {
      const std::optional<trace::Record> whole =
          record.type == wire::fragment ? streams[header.stream].add(record) : record;
      if (whole && whole->type == wire::code && whole->word(0) == digest)
        code = whole->blobs_after(1).next().bytes;
    });
  }
  return std::move(code).value_or("");
}

std::string_view CodeStore::find(trace::Word digest) const {
  if (!ticks_.contains(digest)) return {};
  std::shared_ptr<const std::string>& code = kept_[digest];
  if (code == nullptr) code = shared_copy(digest, read(digest));
  return *code;
}

}  // namespace gputap::model
