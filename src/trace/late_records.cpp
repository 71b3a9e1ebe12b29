#include "trace/late_records.h"

namespace gputap::trace {

void LateRecords::load_runs_for(Word command) {
  for (; runs_seen_ < reader_.runs().size(); ++runs_seen_) {
    const Word first = reader_.runs()[runs_seen_].chunk.header.run.first_command;
    if (first != 0) unread_.emplace(first, runs_seen_);
  }
  for (; !unread_.empty() && unread_.top().first <= command; unread_.pop()) {
    reader_.load(unread_.top().second, words_);
    for_each_record(words_, [&](const Record& record) {
      if (!wire::is_late(record.type)) return;
      if (free_slots_.empty()) {
        free_slots_.push_back(storage_.size());
        storage_.emplace_back();
      }
      const auto [slot, added] = slots_.try_emplace(record.word(0), free_slots_.back());
      if (added) free_slots_.pop_back();
      const Word* start = record.words.data() - wire::header_words;
      storage_[slot->second].insert(storage_[slot->second].end(), start, start + record.size());
    });
  }
}

bool LateRecords::has_span(Word command) {
  load_runs_for(command);
  const auto slot = slots_.find(command);
  bool found = false;
  if (slot == slots_.end()) return found;
  for_each_record(storage_[slot->second],
                  [&](const Record& record) { found = found || record.type == wire::device_span; });
  return found;
}

void LateRecords::take(Word command, std::vector<Word>& records) {
  load_runs_for(command);
  records.clear();
  const auto slot = slots_.find(command);
  if (slot == slots_.end()) return;
  records.swap(storage_[slot->second]);
  free_slots_.push_back(slot->second);
  slots_.erase(slot);
}

}  // namespace gputap::trace
