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
    read(until, visit, [](uint32_t /*type*/) { return false; });
  }

  // A record for whose type `may_pass` is true may come before earlier ones of other threads.
  template <typename Visit, typename MayPass>
  void read(uint64_t until, Visit visit, MayPass may_pass) {
    take_new_runs();
    while (Stream* stream = earliest(until)) {
      // Stay with this thread until it passes another.
      const uint64_t limit = std::min({until - 1, ticks_at(1), ticks_at(2)});
      bool accepted = !stream->gap || visit(stream->thread, Record{gap_type, stream->ticks, {}});
      stream->gap = stream->gap && !accepted;
      while (accepted && stream->at < stream->words.size()) {
        const Record record = Record::at(&stream->words[stream->at]);
        if (record.ticks > limit && (record.ticks >= until || !may_pass(record.type))) break;
        if (record.type != wire::fragment) [[likely]] {
          accepted = visit(stream->thread, record);
        } else if (const auto whole = stream->reassembler.add(record)) {
          visit(stream->thread, *whole);
        }
        if (accepted) stream->at += record.size();
      }
      reschedule_first();
      if (!accepted) return;
    }
  }

  // Lends a run that it is reading or is about to, so that none is unpacked twice. Empty otherwise.
  Words peek(size_t run);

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

  struct Due {
    uint64_t ticks;
    Stream* stream;
  };

  void take_new_runs();
  // False if it has no more.
  bool find_next_ticks(Stream& stream) const;
  // The stream at the top of the heap, with its next run loaded.
  Stream* earliest(uint64_t until) {
    if (ticks_at(0) >= until) return nullptr;
    Stream* stream = heap_[0].stream;
    if (stream->at >= stream->words.size()) load_run(*stream);
    return stream;
  }
  void load_run(Stream& stream);
  void reschedule_first();
  uint64_t ticks_at(size_t place) const {
    return place < heap_.size() ? heap_[place].ticks : UINT64_MAX;
  }

  ProcessReader& reader_;
  ReadAhead ahead_{reader_, &RunSummary::first_ticks};
  size_t runs_taken_ = 0;
  std::unordered_map<uint32_t, Stream> streams_;
  std::vector<Due> heap_;
};

}  // namespace gputap::trace
