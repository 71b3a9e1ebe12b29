// Learns which signal killed a process that is not our child.
#pragma once

#include "support/file.h"

namespace gputap::record {

class ProcessEnd {
 public:
  explicit ProcessEnd(int64_t pid);

  // Once it has ended. Zero if it exited, or if the kernel no longer knows: before Linux 6.15 it
  // forgets as soon as the parent has waited.
  int signal() const;

 private:
  File process_;
};

}  // namespace gputap::record
