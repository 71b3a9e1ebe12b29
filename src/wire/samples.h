// Sampling: how it is asked for, and the records of a GPU's samples.
#pragma once

#include <atomic>

#include "wire/record.h"

namespace gputap::wire {

// The rate of CPU samples. A process that has it meets the recorder before main, not at a call.
inline constexpr const char* sample_variable = "_GPUTAP_SAMPLE";
inline constexpr const char* sample_gpu_variable = "_GPUTAP_SAMPLE_GPU";

// In the pool. The sampler gives the pids, and a process that has Python answers with addresses.
struct SampledPython {
  int32_t sampler;
  int32_t process;
  Word runtime;
  Word code_type;
  Word code_deaths;
  std::atomic<uint32_t> minor;  // Of the version. It is set last.
};

struct GpuSamples {
  uint64_t offset;  // In the function.
  uint32_t reason;
  uint32_t count;
};

}  // namespace gputap::wire
