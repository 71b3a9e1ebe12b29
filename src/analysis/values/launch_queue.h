#pragma once

#include "analysis/values/origins.h"
#include "model/launch_reader.h"

namespace gputap::analysis {

// The launches of a process that have their data.
struct InspectedProcess {
  InspectedProcess(model::Trace& trace, const trace::ProcessFiles& files);

  trace::ProcessFiles files;
  std::optional<int64_t> rank;
  std::map<std::string, int64_t> counts;  // By kernel name.
  bool is_threaded = false;               // Several threads made them.
};

// Those launches in order, read ahead as far as they are asked for.
class LaunchQueue {
 public:
  struct Entry {
    std::unique_ptr<model::Launch> launch;
    std::string name;
    // Equal for launches of one program that have the same inputs.
    uint64_t fingerprint = 0;
  };

  LaunchQueue(model::Trace& trace, const InspectedProcess& process,
              const std::vector<std::string>& types);

  // Null past the end.
  const Entry* peek(size_t index);
  // Whether the first `count` may hold such a launch.
  bool may_hold(uint64_t fingerprint, size_t count);
  void bring_forward(size_t index);
  Entry take();

  int64_t remaining(const std::string& name) { return remaining_[name]; }
  model::LaunchReader& reader() { return reader_; }
  // Launches that were chosen but could not be looked at, so far.
  uint64_t skipped() const { return skipped_; }

 private:
  model::LaunchReader reader_;
  Origins origins_{reader_.playback()};
  uint64_t skipped_ = 0;
  std::deque<Entry> ahead_;
  trace::WordMap<size_t> fingerprints_;  // How many of `ahead_` have each.
  std::map<std::string, int64_t> remaining_;
};

bool holds_memory(const model::Launch& launch, size_t parameter);

}  // namespace gputap::analysis
