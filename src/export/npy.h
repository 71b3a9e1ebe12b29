// The formats that hold one launch.
#pragma once

#include "model/launch_reader.h"

namespace gputap::exporting {

// Writes ARGUMENT.before.npy and ARGUMENT.after.npy for each buffer, and ARGUMENT.npy for each
// value, into a new directory.
void write_npy(model::LaunchReader& reader, const model::Launch& launch,
               const std::filesystem::path& directory);

void write_source(model::LaunchReader& reader, const model::Launch& launch,
                  const std::filesystem::path& file);

}  // namespace gputap::exporting
