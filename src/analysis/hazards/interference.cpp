#include "analysis/hazards/interference.h"

namespace gputap::analysis {

void Interference::drop_finished(std::vector<Writer>& writers, int64_t now) const {
  // Device times are only so well tied to the host's.
  constexpr int64_t margin_ns = 1'000'000;
  std::erase_if(writers, [&](const Writer& writer) {
    return clocks_.host_at_entry().has_seen(writer.stamp) || writer.end < now - margin_ns;
  });
}

void Interference::add(const model::DeviceWork& work, model::Word memory, Bytes bytes) {
  constexpr size_t max_writers = 256;
  std::vector<Writer>& writers = writers_[memory];
  drop_finished(writers, work.call->start);
  const Writer writer{clocks_.stamp(), bytes, work.timed ? work.end : INT64_MAX};
  const auto same_lane = std::ranges::find_if(
      writers, [&](const Writer& other) { return other.stamp.lane == writer.stamp.lane; });
  if (writers.size() < max_writers || same_lane == writers.end()) return writers.push_back(writer);
  *same_lane = {
      writer.stamp,
      {std::min(bytes.start, same_lane->bytes.start), std::max(bytes.end, same_lane->bytes.end)},
      std::max(writer.end, same_lane->end)};
}

std::vector<Bytes> Interference::during(const model::Call& call, model::Word memory) {
  std::vector<Bytes> found;
  const auto known = writers_.find(memory);
  if (known == writers_.end()) return found;
  drop_finished(known->second, call.start);
  for (const Writer& writer : known->second) {
    if (!clocks_.command().has_seen(writer.stamp)) found.push_back(writer.bytes);
  }
  if (known->second.empty()) writers_.erase(known);
  return found;
}

void subtract(std::vector<wire::ByteRun>& runs, const Bytes& bytes) {
  std::vector<wire::ByteRun> rest;
  for (const wire::ByteRun& run : runs) {
    if ((Bytes{run.start, run.end} & bytes).size() == 0) {
      rest.push_back(run);
    } else if (run.is_dense != 0) {  // Of a sparse one, nothing certain would be left.
      if (run.start < bytes.start) rest.push_back({run.start, bytes.start, 1});
      if (run.end > bytes.end) rest.push_back({bytes.end, run.end, 1});
    }
  }
  runs = std::move(rest);
}

}  // namespace gputap::analysis
