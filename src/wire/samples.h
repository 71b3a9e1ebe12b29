// Sampling: how it is asked for, and the records of a GPU's samples.
#pragma once

#include "wire/record.h"

namespace gputap::wire {

// The rate of CPU samples. A process that has it meets the recorder before main, not at a call.
inline constexpr const char* sample_variable = "_GPUTAP_SAMPLE";
inline constexpr const char* sample_gpu_variable = "_GPUTAP_SAMPLE_GPU";

struct GpuSamples {
  uint64_t offset;  // In the function.
  uint32_t reason;
  uint32_t count;
};

}  // namespace gputap::wire
