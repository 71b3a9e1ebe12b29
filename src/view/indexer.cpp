#include "view/indexer.h"

#include <fmt/core.h>

#include "model/launch_reader.h"
#include "model/value_text.h"
#include "present/sentences.h"
#include "trace/process_text.h"

namespace gputap::view {

namespace {

using model::Work;

constexpr size_t max_held_slices = 64;

Kind kind_of(const model::DeviceWork& work) {
  return work.kind == Work::kernel || work.kind == Work::graph ? Kind::kernel : Kind::transfer;
}

}  // namespace

inline uint32_t Indexer::place(Row& row, Kind kind, int64_t start, int64_t end) {
  const size_t index = row.placement.place(start, end);
  if (index == row.lanes.size()) row.lanes.push_back(group_.add_lane(kind));
  return row.lanes[index];
}

inline uint32_t Indexer::name_of(const model::Call& call) {
  if (!call.returned) return timeline_.name(Kind::unfinished, call.function->name);
  const model::Word key = reinterpret_cast<model::Word>(call.function) + (call.failed ? 1 : 0);
  if (const auto found = names_.find(key); found != names_.end()) return found->second;
  return names_[key] = timeline_.name(call.failed ? Kind::failed : Kind::call, call.function->name);
}

uint32_t Indexer::name_of(const model::DeviceWork& work) {
  const bool is_kernel = work.kind == Work::kernel;
  const auto key =
      is_kernel ? reinterpret_cast<model::Word>(work.kernel) : static_cast<model::Word>(work.kind);
  if (const auto found = names_.find(key); found != names_.end()) return found->second;
  return names_[key] = timeline_.name(
             kind_of(work), is_kernel ? work.kernel->name() : present::transfer_name(work.kind));
}

Indexer::Queue& Indexer::queue_of(const model::DeviceWork& work) {
  const model::Object* queue = playback_.objects().by_handle(work.queue);
  const bool is_transfer = kind_of(work) == Kind::transfer;
  const auto [entry, is_new] =
      queues_.try_emplace({work.device, queue != nullptr ? queue->id : 0, work.queue, is_transfer});
  if (is_new) {
    std::string name = work.queue == 0 ? "default stream" : "";
    model::TextSink sink(name);
    if (work.queue != 0) model::Values(playback_, sink).handle(work.queue);
    entry->second.label = name + (is_transfer ? " transfers" : " kernels");
    entry->second.lane = group_.add_lane(kind_of(work));
  }
  return entry->second;
}

uint32_t Indexer::add_to(Queue& queue, Kind kind, const Slice& slice) {
  std::deque<Slice>& held = queue.held;
  auto next = held.end();
  while (next != held.begin() && std::prev(next)->end > slice.start) --next;
  if (slice.start < queue.held_from || (next != held.end() && next->start < slice.end)) {
    const uint32_t lane = place(queue.overlapping, kind, slice.start, slice.end);
    group_.add(lane, slice);
    return lane;
  }
  held.insert(next, slice);
  if (held.size() > max_held_slices) {
    queue.held_from = held.front().end;
    group_.add(queue.lane, held.front());
    held.pop_front();
  }
  return queue.lane;
}

[[gnu::noinline]] void Indexer::add_work(const model::Call& call, uint32_t call_lane,
                                         Slice call_slice) {
  for (const model::DeviceWork& work : call.work) {
    const bool is_kernel = work.kind == Work::kernel;
    if (call_slice.detail == 0) call_slice.detail = work.launch;
    last_launch_ = std::max(last_launch_, work.launch);
    if (!work.timed) continue;
    const Slice slice{work.start, std::max(work.start, work.end),      name_of(work), call_lane,
                      call.start, is_kernel ? work.launch : work.bytes};
    const uint32_t lane = add_to(queue_of(work), kind_of(work), slice);
    if (call_slice.link_lane != no_lane) continue;
    call_slice.link_lane = lane;
    call_slice.link_start = work.start;
  }
  group_.add(call_lane, call_slice);
  // Device times alone take less room than any snapshot.
  if (first_inspected_ == 0 && call_slice.detail != 0 &&
      call.late.size_bytes() > sizeof(wire::Snapshot) && model::has_data(call))
    first_inspected_ = call_slice.detail;
}

[[gnu::flatten]] void Indexer::add(const model::Call& call) {
  now_ = std::max(now_, call.end);
  const int64_t end = call.returned ? call.end : now_;
  const uint32_t name = name_of(call);
  const uint32_t lane = place(threads_[call.thread].calls, Kind::call, call.start, end);
  if (call.work.empty()) {
    group_.add(lane, {call.start, end, name});
  } else {
    add_work(call, lane, {call.start, end, name});
  }
  if (const uint64_t bytes = playback_.objects().live_bytes();
      bytes != device_memory_.value() &&
      (call.function->creates != apigen::none || call.function->releases != apigen::none))
    device_memory_.set(call.end, bytes);
}

void Indexer::add(const model::Marker& marker) {
  using enum model::Marker::Kind;
  now_ = std::max(now_, marker.time);
  if (marker.kind == begin || marker.kind == thread_name) return;
  const bool is_mark = marker.kind == mark;
  const int64_t start = is_mark ? marker.time : marker.path.back().start;
  const Slice slice{start, std::max(start, marker.kind == unfinished ? now_ : marker.time),
                    timeline_.folded_name(is_mark ? Kind::mark : Kind::range, marker.name)};
  std::vector<Row>& rows = threads_[marker.thread].ranges;
  const size_t depth = marker.path.size() - (is_mark ? 0 : 1);
  if (depth >= rows.size()) rows.resize(depth + 1);
  group_.add(place(rows[depth], Kind::range, slice.start, slice.end), slice);
}

void Indexer::add_thread_tracks(uint32_t id, Thread& thread, std::vector<Track>& tracks) {
  std::string name(playback_.markers().thread_name(id));
  if (name.empty())
    name = id == playback_.info().main_thread ? "Main thread" : fmt::format("Thread {}", id);
  Track markers{name + " markers", "", {}, id};
  for (const Row& row : thread.ranges)
    std::ranges::copy(row.lanes, std::back_inserter(markers.lanes));
  tracks.push_back(std::move(markers));
  tracks.push_back({name, "", std::move(thread.calls.lanes), id});
}

void Indexer::finish(const std::vector<trace::Usage>& usage) {
  Level host_memory(timeline_, group_, Kind::bytes, "Host memory");
  for (const trace::Usage& point : usage) host_memory.set(point.ns, point.memory_bytes);
  std::vector<Track> tracks{device_memory_.finish(now_), host_memory.finish(now_)};
  for (auto& [key, queue] : queues_) {
    for (const Slice& slice : queue.held) group_.add(queue.lane, slice);
    const std::string& device = playback_.catalog().devices[key.device];
    tracks.push_back({queue.label, device.empty() ? "unnamed device" : device, {queue.lane}});
    std::ranges::copy(queue.overlapping.lanes, std::back_inserter(tracks.back().lanes));
  }
  // Thread ids wrap around, so the main thread's need not be the least.
  const auto main = static_cast<uint32_t>(playback_.info().main_thread);
  add_thread_tracks(main, threads_[main], tracks);
  for (auto& [id, thread] : threads_) {
    if (id != main) add_thread_tracks(id, thread, tracks);
  }
  group_.finish(process_name(playback_.info()), std::move(tracks));
}

}  // namespace gputap::view
