#pragma once

#include "model/launch_reader.h"

namespace gputap::exporting {

// Writes ARGUMENT.before.npy and ARGUMENT.after.npy for each buffer, and ARGUMENT.npy for each
// value, into a directory that exists.
void write_npy(model::LaunchReader& reader, const model::Launch& launch,
               const std::filesystem::path& directory);

}  // namespace gputap::exporting
