// The formats that hold one launch or one operator.
#pragma once

#include "model/launch_reader.h"
#include "model/operator_reader.h"

namespace gputap::exporting {

// Writes ARGUMENT.before.npy and ARGUMENT.after.npy for each buffer, and ARGUMENT.npy for each
// value, into a new directory.
void write_npy(model::LaunchReader& reader, const model::Launch& launch,
               const std::filesystem::path& directory);

// Writes RESULT.npy for each result, and ARGUMENT.after.npy for each argument that it changed.
void write_operator_npy(model::OperatorReader& reader, const model::EndedOperator& op,
                        const std::filesystem::path& directory);

void write_source(model::LaunchReader& reader, const model::Launch& launch,
                  const std::filesystem::path& file);

}  // namespace gputap::exporting
