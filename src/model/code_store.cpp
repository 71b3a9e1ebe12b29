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
  if (!passed_.contains(digest)) search(digest, ticks->second);
  std::string code = std::move(passed_[digest]);
  passed_.erase(digest);
  return code;
}

// The record begins in the first run of some stream that reaches its ticks.
void CodeStore::search(trace::Word digest, uint64_t ticks) const {
  constexpr size_t max_passed_bytes = 65536;
  trace::ProcessReader& reader = runs_();
  const auto header_of = [&](size_t run) -> const trace::ChunkHeader& {
    return reader.runs()[run].chunk.header;
  };
  size_t run = ticks >= last_ticks_and_run_.first ? last_ticks_and_run_.second : 0;
  while (run < reader.runs().size() && header_of(run).run.last_ticks < ticks) ++run;
  last_ticks_and_run_ = {ticks, run};

  struct Stream {
    trace::Reassembler fragments;
    bool is_past = false;
  };
  std::unordered_map<uint32_t, Stream> streams;
  std::vector<trace::Word> words;
  for (; run < reader.runs().size() && !passed_.contains(digest); ++run) {
    const uint64_t last_ticks = header_of(run).run.last_ticks;
    Stream& stream = streams[header_of(run).stream];
    if (last_ticks < ticks || (stream.is_past && !stream.fragments.is_open())) continue;
    stream.is_past = last_ticks > ticks;
    reader.load(run, words);
    if (words.empty()) stream.fragments.abandon();
    passed_.clear();
    trace::for_each_record(words, [&](const trace::Record& record) {
      const std::optional<trace::Record> whole =
          record.type == wire::fragment ? stream.fragments.add(record) : record;
      if (!whole || whole->type != wire::code) return;
      const std::string_view code = whole->blobs_after(1).next().bytes;
      if (whole->word(0) == digest || code.size() <= max_passed_bytes)
        passed_[whole->word(0)] = code;
    });
  }
}

std::string_view CodeStore::find(trace::Word digest) const {
  if (!ticks_.contains(digest)) return {};
  std::shared_ptr<const std::string>& code = kept_[digest];
  if (code == nullptr) code = shared_copy(digest, read(digest));
  return *code;
}

}  // namespace gputap::model
