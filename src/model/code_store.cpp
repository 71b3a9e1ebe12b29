#include "model/code_store.h"

#include <mutex>

#include "trace/record_merger.h"

namespace gputap::model {
namespace {

constexpr size_t kept_bytes = 16 << 20;

std::string_view bytes_of(const Record& code) { return code.blobs_after(1).next().bytes; }

// The processes of a job mostly load the same code, and one copy serves them all.
std::shared_ptr<const std::string> shared_copy(const Record& code) {
  static std::mutex mutex;
  static std::unordered_map<Word, std::weak_ptr<const std::string>> copies;
  const std::scoped_lock lock(mutex);
  std::weak_ptr<const std::string>& known = copies[code.word(0)];
  std::shared_ptr<const std::string> copy = known.lock();
  if (copy == nullptr || *copy != bytes_of(code))
    known = copy = std::make_shared<const std::string>(bytes_of(code));
  return copy;
}

}  // namespace

CodeStore::CodeStore() = default;
CodeStore::~CodeStore() = default;

void CodeStore::rely_on(trace::ProcessReader& reader) {
  second_reading_ = std::make_unique<trace::RecordMerger>(reader);
}

void CodeStore::add(const Record& record) {
  const auto [entry, is_new] = code_.try_emplace(record.word(0));
  if (!is_new) return;
  added_bytes_ += bytes_of(record).size();
  if (second_reading_ == nullptr || added_bytes_ <= kept_bytes) entry->second = shared_copy(record);
}

std::string_view CodeStore::find(Word digest) const {
  const auto found = code_.find(digest);
  if (found == code_.end()) return {};
  const std::shared_ptr<const std::string>& wanted = found->second;
  if (wanted == nullptr) {
    // What is passed on the way is kept, so that there is never a third reading.
    second_reading_->read(UINT64_MAX, [&](uint32_t /*thread*/, const Record& record) {
      if (record.type != wire::code) return wanted == nullptr;
      std::shared_ptr<const std::string>& code = code_[record.word(0)];
      if (code == nullptr) code = shared_copy(record);
      return true;
    });
  }
  return wanted != nullptr ? *wanted : std::string_view();
}

}  // namespace gputap::model
