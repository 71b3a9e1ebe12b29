#pragma once

#include "model/adapters/opencl/adapter.h"
#include "model/by_thread.h"
#include "model/catalog.h"
#include "model/device_clock.h"
#include "model/lifetimes.h"
#include "model/markers.h"
#include "model/trace.h"
#include "trace/late_records.h"
#include "trace/record_merger.h"

namespace gputap::model {

// Plays one process's records back as calls, keeping track of its objects and kernels.
class Playback {
 public:
  struct Options {
    bool names_arguments = false;
    trace::ProcessReader::Mode mode = trace::ProcessReader::Mode::snapshot;
    // Launches may then lack their shapes and arguments, and calls that concern no other thread
    // are in order only within their own.
    bool times_only = false;
  };
  Playback(Trace& trace, const trace::ProcessFiles& files, Options options);
  Playback(const Playback&) = delete;

  // Plays all that is left, and then the calls that never returned.
  // Returns false if the observer paused it, in which case the next call goes on from there.
  bool play(Observer& observer);
  void pause() { paused_ = true; }
  // Plays what has come since the last time, but gives recent commands time to finish.
  // Returns false once the process has ended.
  bool play_settled(Observer& observer);
  // False in the moment between the making of a process's file and its first chunks.
  bool has_begun() { return reader_.clock().is_calibrated(); }

  const trace::ProcessInfo& info() const { return reader_.info(); }
  uint64_t recorded_calls() const { return reader_.call_count(); }
  // Final once everything has been played.
  trace::Integrity integrity() const;
  Catalog& catalog() { return catalog_; }
  const Objects& objects() const { return objects_; }
  const Markers& markers() const { return markers_; }
  const opencl::Adapter& opencl() const { return opencl_; }
  // No work that is yet to be shown starts before this, if `now` is the last call's end.
  int64_t earliest_open_call(int64_t now);

 private:
  struct Traits {
    const apigen::Description* api = nullptr;
    const apigen::Function* function = nullptr;
    opencl::Adapter::Role role{};
    Lifetimes lifetimes;
    bool may_pass = false;
  };
  // Calls nest when a driver calls back into the program.
  struct Thread {
    struct Frame {
      const Traits* traits;
      size_t start;  // In `words`: its entry, then its launch records.
      Word failure_site;
      bool unlisted;
    };
    std::vector<Frame> frames;
    std::vector<Word> words;
    size_t used = 0;
    bool unlisted = false;  // What it now records only explains other calls.

    void keep(const Record& record);
  };

  void read(Observer& observer, uint64_t until, int64_t patient_from);
  void describe(uint32_t api);
  const Traits* traits_for(uint32_t type);
  bool enter(Thread& thread, const Record& entry, int64_t patient_from);
  void leave(uint32_t id, Thread& thread, const Record& exit, Observer& observer);
  void finish_call(uint32_t id, Thread& thread, const Record* exit, Observer& observer);
  void collect_work(const Traits& traits, trace::Words launches, Call& call);
  void take_fact(uint32_t id, Thread& thread, const Record& fact, Observer& observer);
  void take_marker(uint32_t id, const Thread& thread, const Record& marker, Observer& observer);
  int64_t time_of(uint64_t ticks) {
    return trace::bounded_ns(reader_.clock().ns(ticks) + host_offset_);
  }

  Trace& trace_;
  trace::ProcessReader reader_;
  trace::RecordMerger merger_{reader_};
  trace::LateRecords late_{reader_};
  int64_t host_offset_;
  bool times_only_;
  Catalog catalog_;
  opencl::Adapter opencl_;
  Objects objects_;
  Markers markers_;
  DeviceClock device_clock_;
  std::vector<std::optional<std::vector<Traits>>> traits_;  // By API, then function.
  ByThread<Thread> threads_;
  Call call_;
  std::vector<DeviceWork> work_;
  std::vector<Word> late_words_;
  std::vector<wire::DeviceSpan> spans_;
  uint64_t undescribed_calls_ = 0;
  int64_t last_listed_ns_ = INT64_MIN;
  bool paused_ = false;
};

}  // namespace gputap::model
