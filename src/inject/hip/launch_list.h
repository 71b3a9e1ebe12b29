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

struct Launch {
  const void* function;
  hipStream_t stream;
  wire::Launch record;
  size_t arguments_at;
  size_t arguments_size;
  hipGraphNode_t node = nullptr;  // For a graph: its node at the top level.
  bool enabled = true;
  Timer timer{};
  Inspection* inspection = nullptr;
};

// Launches with their packed arguments. It is released by hand, as an Array is.
struct LaunchList {
  // Null if memory has run out.
  Launch* add(const LaunchRequest& request);
  Launch* add(const Launch& launch, Blob arguments);
  Blob arguments(const Launch& launch) const {
    return own_bytes(bytes.begin() + launch.arguments_at, launch.arguments_size);
  }
  void release();

  Array<Launch> launches;
  Array<char> bytes;
};

}  // namespace gputap::inject::hip
