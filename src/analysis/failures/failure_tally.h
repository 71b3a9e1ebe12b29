#pragma once

#include <deque>

#include "analysis/places.h"
#include "model/playback.h"

namespace gputap::analysis {

struct InFlight {
  std::string name;
  std::string site;
  uint32_t thread = 0;  // For a call.
  uint64_t launch = 0;  // For a kernel: the first of `launches` that were not seen to finish.
  uint64_t launches = 0;
};

// What went wrong in one process: calls that failed, work that never ended, and leaks.
class FailureTally {
 public:
  FailureTally(model::Playback& playback, size_t process)
      : playback_(playback), process_(process) {}

  // For a call that failed or did not return.
  void add_call(const model::Call& call);
  void add_unfinished(const model::DeviceWork& launch);

  void add_to(Places& failures, Places& unreleased);
  // Calls, and then kernels.
  std::vector<InFlight> in_flight() const;

 private:
  model::Playback& playback_;
  size_t process_;
  std::map<PlaceKey, PlaceTotals> failures_;  // Here `first` holds the error's name.
  std::deque<InFlight> unreturned_;
  std::unordered_map<const model::Kernel*, InFlight> unfinished_;
};

}  // namespace gputap::analysis
