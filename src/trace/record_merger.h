#pragma once

#include "trace/read_ahead.h"

namespace gputap::trace {

// Stands where records of a thread are missing.
inline constexpr uint32_t gap_type = 0;

// Gives a process's records in order of time, holding one run for each thread that is under way.
class RecordMerger {
 public:
  explicit RecordMerger(ProcessReader& reader) : reader_(reader) {}

  // Calls `visit(thread, record)` for records before `until` ticks, and stops in front of one for
  // which it returns false. A later call goes on from there, with the runs that have come since.
  template <typename Visit>
  void read(uint64_t until, Visit visit) {
    take_new_runs();
    while (Stream* stream = earliest(until)) {
      // Stay with this thread until it passes another.
      const uint64_t limit = heap_.empty() ? until - 1 : std::min(until - 1, heap_.front()->ticks);
      bool accepted = !stream->gap || visit(stream->thread, Record{gap_type, stream->ticks, {}});
      stream->gap = stream->gap && !accepted;
      while (accepted && stream->at < stream->words.size()) {
        const Record record = Record::at(&stream->words[stream->at]);
        if (record.ticks > limit) break;
        if (record.type != wire::fragment) [[likely]] {
          accepted = visit(stream->thread, record);
        } else if (const auto whole = stream->reassembler.add(record)) {
          visit(stream->thread, *whole);
        }
        if (accepted) stream->at += record.size();
      }
      schedule(*stream);
      if (!accepted) return;
    }
  }

 private:
  struct Stream {
    uint32_t thread = 0;
    uint64_t ticks = 0;  // Of its next record.
    uint64_t position = 0;
    std::vector<size_t> runs;
    size_t next_run = 0;
    std::vector<Word> words;
    size_t at = 0;
    bool gap = false;
    bool scheduled = false;
    Reassembler reassembler;
  };

  void take_new_runs();
  void schedule(Stream& stream);
  // Takes the stream off the heap, with its next run loaded.
  Stream* earliest(uint64_t until);

  ProcessReader& reader_;
  ReadAhead ahead_{reader_, &RunSummary::first_ticks};
  size_t runs_taken_ = 0;
  std::unordered_map<uint32_t, Stream> streams_;
  std::vector<Stream*> heap_;
};

}  // namespace gputap::trace
