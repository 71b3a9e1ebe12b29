#include "record/annotator.h"

namespace gputap::record {

Annotator::Annotator(trace::ProcessWriter& writer, wire::Mailbox& mailbox,
                     const std::string& directory)
    : mailbox_(mailbox),
      catalog_(model::Notes(notes_,
                            [&writer](const std::string& key, const std::string& value) {
                              writer.write_note(key, value);
                            }),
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
    const trace::Record record = trace::Record::at(fact.data());
    try {
      record.type == wire::question ? answer(record) : catalog_.add_with_notes(record);
    } catch (const std::exception&) {
      // Readers work out a missing note themselves, and say so if they cannot.
      if (record.type == wire::question) mailbox_.size = 0;
    }
    if (record.type == wire::question) {
      mailbox_.ticket.store(record.word(0));
      wire::wake(mailbox_.ticket);
    }
  }
}

void Annotator::answer(const trace::Record& question) {
  std::vector<wire::Slot> slots;
  for (const binary::Parameter& parameter :
       catalog_.compiled_kernels.find(question.word(1)).parameters()) {
    slots.push_back(
        {static_cast<uint32_t>(parameter.offset), static_cast<uint32_t>(parameter.size)});
  }
  const size_t size = std::span(slots).size_bytes();
  mailbox_.size = size <= mailbox_.bytes.size() ? size : 0;
  std::copy_n(reinterpret_cast<const char*>(slots.data()), mailbox_.size, mailbox_.bytes.begin());
}

}  // namespace gputap::record
