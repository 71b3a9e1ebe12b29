#pragma once

#include "trace/metadata.h"
#include "trace/process_writer.h"

namespace gputap::record {

// Writes a process's file anew without its spent calls, which keeps a `check` of any length small.
// The file is a whole trace at every moment.
void thin_out(const trace::ProcessFiles& files, const trace::InspectionRequest& request,
              trace::ProcessWriter& writer);

}  // namespace gputap::record
