#pragma once

#include <unordered_set>

#include "analysis/lanes.h"
#include "export/nesting.h"
#include "export/timeline.h"

namespace gputap::exporting {

// Finds each slice a track on which it partly overlaps no other, and describes new tracks.
class Tracks {
 public:
  explicit Tracks(TimelineWriter& writer) : writer_(writer) {}

  void begin_process(model::Playback& playback);
  void rename(uint32_t thread);

  size_t of_thread(uint32_t thread) { return find(thread).track.id; }
  // The thread's own track if the slice nests there, and otherwise a lane beside it. See Nesting.
  size_t on_thread(uint32_t thread, int64_t& start, int64_t end, model::RangePath open);
  size_t beside_thread(uint32_t thread, int64_t start, int64_t end);
  size_t on_queue(std::string_view queue, const model::DeviceWork& work);
  const Track& memory();

 private:
  struct LaneGroup {
    analysis::Lanes lanes;
    std::vector<size_t> tracks;
  };
  struct Thread {
    Track track;
    Nesting nesting;
    LaneGroup beside;
  };
  struct Queue {
    int64_t order = 0;
    LaneGroup lanes;
  };

  Thread& find(uint32_t thread);
  std::string thread_name(uint32_t thread) const;
  Track make(Track::Kind kind, int64_t tid, std::string name, int64_t order, size_t lane = 0);
  template <typename Name>
  size_t place(LaneGroup& group, int64_t start, int64_t end, int64_t order, Name name);
  int64_t unique(int64_t number);

  TimelineWriter& writer_;
  size_t track_count_ = 0;
  std::unordered_set<int64_t> numbers_;
  int64_t last_invented_ = 5'000'000;  // Linux gives out no pid this high.

  model::Playback* playback_ = nullptr;
  Track process_;
  Track memory_;
  std::unordered_map<uint32_t, Thread> threads_;
  std::pair<uint32_t, Thread*> recent_{};
  std::map<std::pair<model::Word, std::string>, Queue> queues_;
};

}  // namespace gputap::exporting
