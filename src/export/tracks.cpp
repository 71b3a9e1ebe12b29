#include "export/tracks.h"

#include <fmt/format.h>

namespace gputap::exporting {
namespace {

// Threads come first, each with its lanes, and then the queues.
constexpr int64_t first_queue_order = 1'000'000;

}  // namespace

// A pid comes again after an exec, and on another host.
int64_t Tracks::unique(int64_t number) {
  return numbers_.insert(number).second ? number : ++last_invented_;
}

void Tracks::begin_process(model::Playback& playback) {
  playback_ = &playback;
  memory_ = {};
  threads_.clear();
  recent_ = {};
  queues_.clear();

  const trace::ProcessInfo& info = playback.info();
  const size_t id = ++track_count_;
  process_ = {Track::Kind::process, id, id, unique(info.pid)};
  process_.order = info.rank.value_or(0);
  std::string& name = process_.name;
  if (info.rank) name = fmt::format("rank {}: ", *info.rank);
  name += info.command.empty() ? "process" : std::filesystem::path(info.command[0]).filename();
  if (process_.pid != info.pid) name += fmt::format(" (pid {} on {})", info.pid, info.host);
  writer_.describe(process_);
}

Track Tracks::make(Track::Kind kind, int64_t tid, std::string name, int64_t order, size_t lane) {
  Track track{kind, ++track_count_, process_.id, process_.pid, tid, std::move(name), lane, order};
  writer_.describe(track);
  return track;
}

std::string Tracks::thread_name(uint32_t thread) const {
  const std::string_view given = playback_->markers().thread_name(thread);
  if (!given.empty()) return std::string(given);
  return thread == playback_->info().main_thread ? "main thread" : fmt::format("thread {}", thread);
}

Tracks::Thread& Tracks::find(uint32_t thread) {
  if (recent_.second != nullptr && recent_.first == thread) return *recent_.second;
  const auto [entry, is_new] = threads_.try_emplace(thread);
  if (is_new) {
    const bool is_main = thread == playback_->info().main_thread;
    entry->second.track = make(Track::Kind::thread, is_main ? process_.pid : unique(thread),
                               thread_name(thread), is_main ? 0 : 2 * std::ssize(threads_));
  }
  recent_ = {thread, &entry->second};
  return entry->second;
}

void Tracks::rename(uint32_t thread) {
  const auto found = threads_.find(thread);
  if (found == threads_.end()) return;
  found->second.track.name = thread_name(thread);
  writer_.describe(found->second.track);
}

template <typename Name>
size_t Tracks::place(LaneGroup& group, int64_t start, int64_t end, int64_t order, Name name) {
  const size_t lane = group.lanes.place(start, end);
  if (lane == group.tracks.size())
    group.tracks.push_back(make(Track::Kind::lane, ++last_invented_, name(), order, lane).id);
  return group.tracks[lane];
}

size_t Tracks::on_thread(uint32_t thread, int64_t& start, int64_t end, model::RangePath open) {
  Thread& own = find(thread);
  return own.nesting.place(start, end, open) ? own.track.id : beside_thread(thread, start, end);
}

size_t Tracks::beside_thread(uint32_t thread, int64_t start, int64_t end) {
  Thread& own = find(thread);
  return place(own.beside, start, end, own.track.order + 1,
               [&] { return "beside " + own.track.name; });
}

size_t Tracks::on_queue(std::string_view queue, const model::DeviceWork& work) {
  Queue& own = queues_[{work.device, std::string(queue)}];
  if (own.order == 0) own.order = first_queue_order + std::ssize(queues_);
  return place(own.lanes, work.start, work.end, own.order, [&] {
    const std::string device = device_of(*playback_, work);
    return fmt::format("{} on {}", queue, device.empty() ? "the device" : device);
  });
}

const Track& Tracks::memory() {
  if (memory_.id == 0) memory_ = make(Track::Kind::counter, process_.pid, "allocated memory", 0);
  return memory_;
}

}  // namespace gputap::exporting
