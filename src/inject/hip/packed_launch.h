#pragma once

#include "inject/core/containers.h"
#include "inject/hip/timing.h"
#include "inject/values/inspection.h"

namespace gputap::inject::hip {

// A launch as any of HIP's functions asks for it. The arguments come in one of two forms.
struct LaunchRequest {
  const void* function;
  dim3 grid;
  dim3 block;
  size_t shared_bytes;
  hipStream_t stream;
  void** pointers;
  void** extra = nullptr;
};

// A launch with its arguments in one block.
struct PackedLaunch {
  const void* function;
  hipStream_t stream;
  wire::LaunchRecord record;
  Array<char> arguments{};  // The owner must release them.
  Timer timer{};
  Inspection* inspection = nullptr;
  const Array<KnownArray>* arrays = nullptr;  // For a kernel of a graph.
  bool is_collective = false;                 // Known only while values are inspected.
};

PackedLaunch pack(const LaunchRequest& request);

}  // namespace gputap::inject::hip
