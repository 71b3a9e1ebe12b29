#pragma once

#include <queue>

#include "trace/read_ahead.h"

namespace gputap::trace {

// Looks ahead for the records that complete a command, such as its device times, so that readers
// meet each command whole and in order. Chunk headers say which runs to open.
class LateRecords {
 public:
  explicit LateRecords(ProcessReader& reader) : reader_(reader) {}

  bool has_span(Word command);
  // Replaces `records` with the command's, one after another, and forgets them.
  void take(Word command, std::vector<Word>& records);

 private:
  void load_runs_for(Word command);

  using RunByCommand = std::pair<Word, size_t>;

  ProcessReader& reader_;
  ReadAhead ahead_{reader_, &RunSummary::first_command};
  size_t runs_seen_ = 0;
  std::priority_queue<RunByCommand, std::vector<RunByCommand>, std::greater<>> unread_;
  WordMap<uint32_t> slots_;
  std::vector<std::vector<Word>> storage_;  // Reused, as most commands are taken at once.
  std::vector<uint32_t> free_slots_;
  std::vector<Word> words_;
};

}  // namespace gputap::trace
