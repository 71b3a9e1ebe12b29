// The scanning kernel built as C++, for the stand-ins. Each work-group is one thread.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "../../src/inject/values/scan_job.h"

namespace kernel_on_host {

using namespace gputap::inject;

inline thread_local unsigned group_index = 0;

// NOLINTBEGIN(bugprone-reserved-identifier): OpenCL's names.
#define HELPER inline
#define SHARED
#define __kernel inline
#define __constant const
#define __global
#define __local
#define get_local_id(dimension) 0
#define get_local_size(dimension) 1
#define get_group_id(dimension) group_index
#define barrier(fence)
#include "../../src/inject/values/scan_kernel.cl"
#undef __kernel
#undef __constant
#undef __global
#undef __local
#undef barrier
// NOLINTEND(bugprone-reserved-identifier)

struct Arguments {
  const unsigned char* buffer;
  ScanWord* copy;
  unsigned char* results;
  ScanJob job;
};

// Returns the bytes scanned. With STAND_IN_MISCOMPILES set, it reads 8-bit NaNs as numbers.
inline ScanWord run(const void* block, unsigned groups) {
  Arguments arguments;
  std::memcpy(&arguments, block, sizeof arguments);
  if (std::getenv("STAND_IN_MISCOMPILES") != nullptr) arguments.job.encoding.lone_nan = 0;
  for (group_index = 0; group_index < groups; ++group_index)
    gputap_scan(arguments.buffer, arguments.copy, arguments.results, arguments.job);
  return std::min(arguments.job.size - arguments.job.first_piece * scan_piece_bytes,
                  ScanWord{groups} * scan_piece_bytes);
}

}  // namespace kernel_on_host
