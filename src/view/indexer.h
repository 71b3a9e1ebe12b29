#pragma once

#include <deque>

#include "analysis/lanes.h"
#include "model/playback.h"
#include "trace/samples.h"
#include "view/timeline/builder.h"

namespace gputap::view {

// Lays one process out as a group of tracks.
class Indexer {
 public:
  Indexer(TimelineBuilder& timeline, size_t process, model::Playback& playback)
      : timeline_(timeline), group_(timeline, process), playback_(playback) {}

  void add(const model::Call& call);
  void add(const model::Marker& marker);
  void finish(const std::vector<trace::Usage>& usage);

  uint64_t last_launch() const { return last_launch_; }
  // 0 if none has its data.
  uint64_t first_inspected_launch() const { return first_inspected_; }

 private:
  // As many lanes as it takes to keep its slices apart.
  struct Row {
    analysis::Lanes placement;
    std::vector<uint32_t> lanes;
  };
  struct Thread {
    std::vector<Row> ranges;  // By depth.
    Row calls;
  };
  // Threads hand work to a queue in one order and return in another, so its first lane holds the
  // latest slices back and lets others in between them.
  struct Queue {
    std::string label;
    uint32_t lane = 0;
    std::deque<Slice> held;
    int64_t held_from = INT64_MIN;
    Row overlapping;
  };
  struct QueueKey {
    model::Word device;
    uint64_t id;  // Handles are reused, and ids are not.
    model::Word handle;
    bool holds_transfers;
    auto operator<=>(const QueueKey&) const = default;
  };

  uint32_t place(Row& row, Kind kind, int64_t start, int64_t end);
  uint32_t name_of(const model::Call& call);
  uint32_t name_of(const model::DeviceWork& work);
  Queue& queue_of(const model::DeviceWork& work);
  // Returns its lane.
  uint32_t add_to(Queue& queue, Kind kind, const Slice& slice);
  void add_work(const model::Call& call, uint32_t call_lane, Slice call_slice);
  void add_thread_tracks(uint32_t id, Thread& thread, std::vector<Track>& tracks);

  TimelineBuilder& timeline_;
  GroupBuilder group_;
  model::Playback& playback_;
  Level device_memory_{timeline_, group_, Kind::bytes, "Device memory"};
  model::ByThread<Thread> threads_;
  std::map<QueueKey, Queue> queues_;
  trace::WordMap<uint32_t> names_;  // By a function's or a kernel's address, or a kind of work.
  int64_t now_ = 0;
  uint64_t last_launch_ = 0;
  uint64_t first_inspected_ = 0;
};

}  // namespace gputap::view
