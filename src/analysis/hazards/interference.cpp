#include "analysis/hazards/interference.h"

namespace gputap::analysis {
namespace {

// Device times are only so well tied to the host's.
constexpr int64_t device_time_margin_ns = 1'000'000;

}  // namespace

void Interference::drop_finished(std::vector<Writer>& writers, int64_t now) const {
  std::erase_if(writers, [&](const Writer& writer) {
    return clocks_.host_at_entry().has_seen(writer.stamp) ||
           writer.end < now - device_time_margin_ns;
  });
}

TimedWrite Interference::add_timed(const model::DeviceWork& work, model::Word memory, Bytes bytes) {
  constexpr size_t writes_kept = 1024;
  const model::Call& call = *work.call;
  int64_t end = work.timed ? work.end + device_time_margin_ns : INT64_MAX;
  if (call.is_blocking_transfer()) end = call.end;
  if (work.kind == model::Work::map) end = INT64_MAX;  // The host writes whenever it likes.
  if (recent_.size() == writes_kept) {
    forgotten_until_ = recent_.front().start;
    recent_.pop_front();
  }
  return recent_.emplace_back(TimedWrite{call.thread, call.start, end, memory, bytes});
}

TimedWrite Interference::add(const model::DeviceWork& work, model::Word memory, Bytes bytes) {
  constexpr size_t max_writers = 256;
  std::vector<Writer>& writers = writers_[memory];
  drop_finished(writers, work.call->start);
  const Writer writer{clocks_.stamp(), bytes, work.timed ? work.end : INT64_MAX};
  const auto same_lane = std::ranges::find_if(
      writers, [&](const Writer& other) { return other.stamp.lane == writer.stamp.lane; });
  if (writers.size() < max_writers || same_lane == writers.end()) {
    writers.push_back(writer);
  } else {
    *same_lane = {
        writer.stamp,
        {std::min(bytes.start, same_lane->bytes.start), std::max(bytes.end, same_lane->bytes.end)},
        std::max(writer.end, same_lane->end)};
  }
  return add_timed(work, memory, bytes);
}

std::vector<Bytes> Interference::during(const model::Call& call, model::Word memory) {
  const TimedWrite watched = watched_in(call, memory, {0, UINT64_MAX});
  if (forgotten_until_ > call.start) return {watched.bytes};
  std::vector<Bytes> found;
  for (const TimedWrite& write : recent_) {
    if (write.is_beside(watched)) found.push_back(write.bytes);
  }
  const auto known = writers_.find(memory);
  if (known == writers_.end()) return found;
  drop_finished(known->second, call.start);
  for (const Writer& writer : known->second) {
    if (!clocks_.command().has_seen(writer.stamp)) found.push_back(writer.bytes);
  }
  if (known->second.empty()) writers_.erase(known);
  return found;
}

bool subtract(std::vector<wire::ByteRun>& runs, const Bytes& bytes) {
  std::vector<wire::ByteRun> rest;
  size_t untouched = 0;
  for (const wire::ByteRun& run : runs) {
    if ((Bytes{run.start, run.end} & bytes).size() == 0) {
      rest.push_back(run);
      ++untouched;
    } else if (run.is_dense != 0) {  // Of a sparse one, nothing certain would be left.
      if (run.start < bytes.start) rest.push_back({run.start, bytes.start, 1});
      if (run.end > bytes.end) rest.push_back({bytes.end, run.end, 1});
    }
  }
  return std::exchange(runs, std::move(rest)).size() != untouched;
}

}  // namespace gputap::analysis
