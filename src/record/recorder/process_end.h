// Learns when and how a process that is not our child ended.
#pragma once

#include <future>
#include <optional>

#include "support/file.h"

namespace gputap::record {

class ProcessEnd {
 public:
  explicit ProcessEnd(int64_t pid);

  // Once it has ended. Zero if it exited, or if the kernel no longer knows: before Linux 6.15 it
  // forgets as soon as the parent has waited.
  int signal() const;
  // Once it has ended: when, on the monotonic clock.
  std::optional<uint64_t> time() const;

 private:
  File process_;
  std::shared_future<uint64_t> time_;
};

}  // namespace gputap::record
