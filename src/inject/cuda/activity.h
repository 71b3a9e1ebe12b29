// Device times, from CUPTI's activity records.
#pragma once

#include "wire/record.h"

namespace gputap::inject::cuda {

bool start_activity();
// Records the work that has finished.
void flush_activity();
// Says that a call in the trace has this id. Kernels of other calls are named from CUPTI's records.
void note_command(uint32_t correlation);
// The work of a call that we make outside any of the program's is not recorded.
void note_own_call(uint32_t correlation);
// Leaves CUPTI as it was found.
void stop_activity();

constexpr wire::Word device_key(uint32_t ordinal) { return wire::Word{1} << 40 | ordinal; }

}  // namespace gputap::inject::cuda
