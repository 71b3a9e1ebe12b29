#include "record/annotator.h"

namespace gputap::record {

Annotator::Annotator(trace::ProcessWriter& writer, const std::string& directory)
    : catalog_(model::Notes(notes_, [&writer](const std::string& key,
                                              const std::string& value) { writer.write_note(key, value); }),
               directory, true),
      thread_([this] { work(); }) {}

Annotator::~Annotator() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Annotator::add(std::vector<OwnedRecord> facts) {
  if (facts.empty()) return;
  const std::scoped_lock lock(mutex_);
  std::ranges::move(facts, std::back_inserter(facts_));
  changed_.notify_one();
}

void Annotator::work() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closing_ || !facts_.empty(); });
    if (facts_.empty()) return;
    const OwnedRecord fact = std::move(facts_.front());
    facts_.pop_front();
    lock.unlock();
    try {
      catalog_.add_with_notes(trace::Record::at(fact.data()));
    } catch (const std::exception&) {
      continue;  // Readers work out a missing note themselves, and say so if they cannot.
    }
  }
}

}  // namespace gputap::record
