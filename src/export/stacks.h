// CPU samples, for flame graphs. Both throw Error if the trace has none.
#pragma once

#include "model/trace.h"

namespace gputap::exporting {

// One line for each stack: "program;main;solve 12".
std::string folded_stacks(const model::Trace& trace);
// The profile.proto message, in gzip.
void write_pprof(const model::Trace& trace, const std::filesystem::path& file);

}  // namespace gputap::exporting
