// One process as tracks of slices. The exports and the web view lay out the same ones.
#pragma once

#include <deque>

#include "model/playback.h"

namespace gputap::analysis {

struct Track {
  enum class Kind { thread, queue, memory };
  Kind kind;
  size_t
      index;  // They count from 0 as they are met, so users can keep their own state in a vector.
  uint32_t thread = 0;
  std::string queue{};
  const model::Device* device = nullptr;
};

struct TrackSlice {
  const Track& track;
  int64_t start;
  int64_t end;
};

class Tracks {
 public:
  explicit Tracks(model::Playback& playback) : playback_(playback) {}

  const Track& of_thread(uint32_t id) {
    const Track*& track = threads_[id];
    if (track == nullptr) track = &add({Track::Kind::thread, 0, id});
    return *track;
  }
  // As the program has named it by now.
  std::string thread_name(uint32_t id) const;

  TrackSlice slice_of(const model::Call& call) {
    return {of_thread(call.thread), call.start, call.returned ? call.end : assumed_end()};
  }
  // For work that has device times.
  TrackSlice slice_of(const model::DeviceWork& work) {
    return {queue_of(work), work.start, work.end};
  }
  TrackSlice slice_of(const model::Operator& op) {
    return {of_thread(op.thread), op.start, op.ended ? op.end : assumed_end()};
  }
  // For a mark, or the end of a range.
  TrackSlice slice_of(const model::Marker& marker);

  // Calls `visit(track, bytes)` for each device whose allocated memory has changed since last time.
  template <typename Visit>
  void for_each_memory_change(Visit visit) {
    const model::Objects& objects = playback_.objects();
    if (std::exchange(memory_version_, objects.memory_version()) == objects.memory_version())
      return;
    memory_.resize(objects.device_count());
    for (size_t slot = 0; slot < memory_.size(); ++slot) {
      auto& [track, bytes] = memory_[slot];
      const uint64_t now = objects.live_bytes(slot);
      if (std::exchange(bytes, now) == now) continue;
      if (track == nullptr)
        track = &add({.kind = Track::Kind::memory, .device = &playback_.catalog().devices[slot]});
      visit(*track, now);
    }
  }

  const std::deque<Track>& all() const { return tracks_; }

 private:
  struct QueueKey {
    const model::Device* device;
    model::Word handle;
    uint64_t id;  // Handles are reused, and ids are not.
    bool is_known;
    auto operator<=>(const QueueKey&) const = default;
  };

  const Track& add(Track track);
  const Track& queue_of(const model::DeviceWork& work);
  // For what never ended. Each is later than the last, which may lie inside it.
  int64_t assumed_end() {
    return last_assumed_end_ = std::max(playback_.now(), last_assumed_end_) + 1;
  }

  model::Playback& playback_;
  std::deque<Track> tracks_;
  model::ByThread<const Track*> threads_;
  std::map<QueueKey, const Track*> queues_;
  std::vector<std::pair<const Track*, uint64_t>> memory_;  // By Device::slot.
  uint64_t memory_version_ = 0;
  int64_t last_assumed_end_ = INT64_MIN;
};

}  // namespace gputap::analysis
