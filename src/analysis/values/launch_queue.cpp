#include "analysis/values/launch_queue.h"

namespace gputap::analysis {
namespace {

bool has_fact(wire::Fact fact, const model::Call& call, const model::DeviceWork& work) {
  bool found = false;
  trace::for_each_record(call.late, [&](const model::Record& record) {
    found = found || (record.type == fact && record.word(1) == work.launch);
  });
  return found;
}

uint64_t fingerprint_of(const model::Launch& launch) {
  uint64_t sum = 0;
  for (size_t i = 0; i < launch.arguments.size(); ++i)
    sum = 31 * sum +
          (holds_memory(launch, i) ? 0 : std::hash<std::string>()(launch.arguments[i].bytes));
  for (const model::Buffer& buffer : launch.data.buffers)
    sum += buffer.region.is_argument() && buffer.was_set ? buffer.before.digest.low : 0;
  return sum;
}

}  // namespace

bool holds_memory(const model::Launch& launch, size_t parameter) {
  return std::ranges::any_of(launch.data.buffers, [parameter](const model::Buffer& buffer) {
    return buffer.region.parameter == parameter;
  });
}

InspectedProcess::InspectedProcess(model::Trace& trace, const trace::ProcessFiles& files)
    : files(files) {
  struct Counter : model::Observer {
    void on_call(const model::Call& call) override {
      for (const model::DeviceWork& work : call.work) {
        if (work.kind != model::Work::kernel || !has_fact(wire::inspected, call, work)) continue;
        ++counts[model::short_name(work.kernel->name())];
        threads.insert(call.thread);
      }
    }
    std::map<std::string, int64_t> counts;
    std::set<uint32_t> threads;
  } counter;
  model::Playback playback(trace, files, {});
  playback.play(counter);
  rank = playback.info().rank;
  counts = std::move(counter.counts);
  is_threaded = counter.threads.size() > 1;
}

LaunchQueue::LaunchQueue(model::Trace& trace, const InspectedProcess& process,
                         const std::vector<std::string>& types)
    : reader_(trace, process.files, types), remaining_(process.counts) {
  reader_.on_each_call = [this](const model::Call& call) { origins_.add(call); };
  reader_.wants = [this](const model::Call& call, const model::DeviceWork& work) {
    if (has_fact(wire::inspected, call, work)) return true;
    if (call.failed) return false;
    skipped_ += has_fact(wire::skipped, call, work) ? 1 : 0;
    origins_.add_unseen(work);
    return false;
  };
}

const LaunchQueue::Entry* LaunchQueue::peek(size_t index) {
  while (ahead_.size() <= index) {
    std::optional<model::Launch> launch = reader_.next();
    if (!launch) return nullptr;
    origins_.add_seen(launch->data);
    Entry& entry = ahead_.emplace_back();
    entry.name = model::short_name(launch->kernel->name());
    entry.fingerprint = fingerprint_of(*launch);
    entry.launch = std::make_unique<model::Launch>(std::move(*launch));
    ++fingerprints_[entry.fingerprint];
  }
  return &ahead_[index];
}

bool LaunchQueue::may_hold(uint64_t fingerprint, size_t count) {
  while (!fingerprints_.contains(fingerprint) && ahead_.size() < count) {
    if (peek(ahead_.size()) == nullptr) break;
  }
  return fingerprints_.contains(fingerprint);
}

void LaunchQueue::bring_forward(size_t index) {
  Entry entry = std::move(ahead_[index]);
  ahead_.erase(ahead_.begin() + index);
  ahead_.push_front(std::move(entry));
}

LaunchQueue::Entry LaunchQueue::take() {
  Entry entry = std::move(ahead_.front());
  ahead_.pop_front();
  --remaining_[entry.name];
  if (--fingerprints_[entry.fingerprint] == 0) fingerprints_.erase(entry.fingerprint);
  return entry;
}

}  // namespace gputap::analysis
